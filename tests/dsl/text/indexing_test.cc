// Index arrays, updates and random numbers in the language.
#include "tests/dsl/text/helpers.h"

using namespace ingot;
using namespace ingot::testing;

namespace {

using Integers = std::vector<std::int64_t>;

/// The result of a program in which `m` is [[0, 1, 2], [3, 4, 5]].
Integers integers(std::string_view source) {
  return run(source, {{"m", reshape(arange(6), {2, 3})}}).to_vector<std::int64_t>();
}

}  // namespace

TEST_CASE("lists and arrays are indices") {
  CHECK(integers("m[[1, 0], ::2]") == Integers{3, 5, 0, 2});
  CHECK(integers("m[(0, 1), range(1, 3)]") == Integers{1, 5});
  CHECK(integers("place = ([1], 2); m[place]") == Integers{5});
  CHECK(integers("m[(1, 0),]") == Integers{3, 4, 5, 0, 1, 2});
  CHECK(integers("rows = (1,); m[rows,] += 1; m[1,]") == Integers{4, 5, 6});
  CHECK(integers("m[[]]").empty());
  CHECK(integers("take(m, [7, -1], mode='wrap')") == Integers{1, 5});
  CHECK(integers("take(m, [7], axis=1, mode='clip')") == Integers{2, 5});
  CHECK(integers("take_along_axis(m, [[2], [0]], axis=1)") == Integers{2, 3});
  CHECK(integers("scatter_add(m, ([0, 0], [1, 1]), [10, 20])") == Integers{0, 31, 2, 3, 4, 5});
  CHECK(integers("scatter_add(m[0], [2, 2], 1)") == Integers{0, 1, 4});
  CHECK(integers("m[0][[True, False, True]]") == Integers{0, 2});
  check_refused({{"ones(3)[[0.5]]", "integers"}, {"take(ones(3), [0], mode='clamp')", "'clip'"}});
}

TEST_CASE("assignment to part of an array changes one name") {
  CHECK(integers("old = m; m[0] = [7, 8, 9]; m - old") == Integers{7, 7, 7, 0, 0, 0});
  CHECK(integers("m[0], m[1] = m[1], m[0]; m") == Integers{3, 4, 5, 0, 1, 2});
  CHECK(integers("m[:, 1:] += m[:, :-1]; m") == Integers{0, 1, 3, 3, 7, 9});
  CHECK(integers("m[[0, 0], 1] += 10; m") == Integers{0, 11, 2, 3, 4, 5});
  CHECK(integers("m[m > 3] *= -1; m[m == 0] = 9; m") == Integers{9, 1, 2, 3, -4, -5});
  CHECK(integers("m[m > 3] //= [2, 5]; m") == Integers{0, 1, 2, 3, 2, 1});
  CHECK(integers("m[:, [True, False, True]] -= [1, 2]; m") == Integers{-1, 1, 0, 2, 4, 3});
  check_refused({{"x = arange(3); x[0] = 0.5; x", "astype"},
                 {"x = arange(3); x[x > 0] /= 2; x", "astype"},
                 {"x = arange(3); x[:2] += x; x", "(2,) and (3,)"},
                 {"x = uint8([1, 2]); x[:] = [1, 300]; x", "300 does not fit"},
                 {"x = arange(3); x[0] = 'a'; x", "the string"}});
}

TEST_CASE("a program's updates reuse the array's buffer") {
  const Program program(R"(
      x = eval(zeros((200, 200), int32))
      for k in range(1, 200):
          x[k] = x[k - 1]
          x[k, ::2] += 1
      x)");
  reset_stats();
  const Array x = program.run({})[0];
  CHECK(x(-1, 0).item<int>() == 199);
  CHECK(stats().bytes_written <= 5 * 200 * 200 * 4);
}

TEST_CASE("a list may hold arrays") {
  CHECK(integers("asarray([m[1], [7, 8, m[0, 2]]])") == Integers{3, 4, 5, 7, 8, 2});
  check_true({"asarray([int8(1), uint8(2)]).dtype == int16", "float32([ones(2)]).shape == (1, 2)"});
  check_refused({{"asarray([ones(2), ones(3)])", "(2,) and (3,)"}});
}

TEST_CASE("the random functions take NumPy's parameters, and integers as keys") {
  const random::Key second = random::split(random::Key(7))[1];
  CHECK(run("a, b = random.split(7); random.normal(1, 2, 5, float32, key=b)").to_vector<float>() ==
        random::normal(1.F, 2.F, 5, {.key = second}).to_vector<float>());
  CHECK(integers("random.integers(9, size=5, key=7)") ==
        random::integers(0, 9, 5, {.key = random::Key(7)}).to_vector<std::int64_t>());
  check_true({"random.seed(3); a = random.uniform(); random.seed(3); a == random.uniform()",
              "random.uniform() != random.uniform()",
              "random.uniform(zeros((2, 1)), [1, 2, 3]).shape == (2, 3)",
              "random.bernoulli([0.5, 0.5]).shape == (2,)", "random.bernoulli(1)"});
}

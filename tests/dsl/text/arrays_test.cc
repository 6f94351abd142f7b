#include <thread>

#include "jit/support/op.h"
#include "tests/dsl/text/helpers.h"

namespace ingot::testing {
namespace {

using Integers = std::vector<std::int64_t>;
using Floats = std::vector<float>;

Integers integers(std::string_view source) {
  return run(source, {{"m", reshape(arange(6), {2, 3})}}).to_vector<std::int64_t>();
}

TEST_CASE("inputs and results") {
  const Array x = array<float>({1, -2, 3});
  const Program program("select(x > 0, x, slope * x), 2, [1, 2]");
  const std::vector<Array> results = program.run({{"x", x}, {"slope", 0.5}, {"unused", 1}});
  REQUIRE(results.size() == 3);
  CHECK(results[0].to_vector<float>() == Floats{1, -1, 3});
  CHECK(results[1].shape() == Shape{});
  CHECK(results[2].to_vector<std::int64_t>() == Integers{1, 2});
  CHECK(program.run({{"x", x}, {"slope", 2}})[0].to_vector<float>() == Floats{1, -4, 3});
  CHECK(run("sin + pi", {{"sin", 1}, {"pi", 3}}).item<std::int64_t>() == 4);
  CHECK(run("n", {{"n", UINT64_MAX}}).item<std::uint64_t>() == UINT64_MAX);
  check_refused({{"x, None", "not None"}, {"()", "empty tuple"}, {"q", "the inputs are x"}},
                {{"x", x}});
  check_refused({{"signl", "'signal'"}, {"total = 1; totl", "'total'"}, {"true", "'True'"}},
                {{"signal", x}});
}

TEST_CASE("running builds the graph and launches nothing") {
  const Array x = array<float>({1, 2});
  reset_stats();
  const Array pending = run("x * 2 + 1", {{"x", x}});
  CHECK(stats().launches == 0);
  CHECK(run("a, b = eval(x + 1, x * 2); a", {{"x", x}}).size() == 2);
  CHECK(stats().launches > 0);
}

TEST_CASE("every public op is a function") {
  for (const jit::OpInfo& info : jit::public_ops()) {
    const std::string name(info.name);
    CAPTURE(name);
    const bool floats = info.kinds.find('f') != std::string_view::npos;
    const char* arguments[] = {"(x)", "(x, 1)", "(x, x, 1)"};
    const Array x = ones(3, floats ? float32 : int32);
    CHECK(run(name + arguments[info.arity - 1], {{"x", x}}).shape() == Shape{3});
  }
  check_true({"power == pow", "arctan2 == atan2", "bool_ == bool"});
}

TEST_CASE("operators on arrays") {
  CHECK(integers("(7 - m) // 2 % 3") == Integers{0, 0, 2, 2, 1, 1});
  CHECK(integers("-m ** 2 + (1 << m >> 1)") == Integers{0, 0, -2, -5, -8, -9});
  CHECK(integers("~m & 6 | 8 ^ +m") == Integers{14, 15, 14, 15, 14, 15});
  CHECK(integers("int64((m > 1) & (m <= 4) & (3 != m))") == Integers{0, 0, 1, 0, 1, 0});
  CHECK(integers("[10, 20, 30] + m") == Integers{10, 21, 32, 13, 24, 35});
}

TEST_CASE("an augmented assignment keeps the array's type and leaves other names alone") {
  CHECK(integers("old = m; m += 1; m *= 2; m - old") == Integers{2, 3, 4, 5, 6, 7});
  check_true({"a = ones(2, float32); a += ones(2); a.dtype == float32",
              "a = 0; a += ones(2, int8); a.dtype == int8"});
  check_refused<TypeError>({{"a = arange(3); a /= 2; a", "1:18: /="}});
  check_refused<ShapeError>({{"a = ones(3); a += ones((2, 3)); a", "+="}});
}

TEST_CASE("indexing, attributes and iteration") {
  CHECK(integers("m[1]") == Integers{3, 4, 5});
  CHECK(integers("m[::-1, 1:]") == Integers{4, 5, 1, 2});
  CHECK(integers("i = (..., -1); m[i]") == Integers{2, 5});
  CHECK(integers("m[0, -2 ** 63:2 ** 63]") == Integers{0, 1, 2});
  CHECK(integers("m[m[0, 1], :abs(-2)]") == Integers{3, 4});
  CHECK(integers("m.T") == Integers{0, 3, 1, 4, 2, 5});
  CHECK(integers("top, bottom = m; bottom - top") == Integers{3, 3, 3});
  CHECK(integers("t = 0\nfor column in m.mT: t += column\nt") == Integers{3, 12});
  const Array x = zeros({2, 3, 4}, float32);
  check_true({"x.shape == (2, 3, 4)", "x.shape[:-1] + (1,) == (2, 3, 1)", "x.ndim == 3",
              "x.size == 24", "len(x) == 2", "x.dtype == float32", "x.T.shape == (4, 3, 2)",
              "x.mT.shape == (2, 4, 3)", "x[None, ..., newaxis, 0].shape == (1, 2, 3, 1)",
              "ones(1, device=x.device).device == x.device", "float(x[0, 0, 0] + 2) == 2"},
             {{"x", x}});
  check_refused<TypeError>({{"x[1 / 2]", "//"},
                            {"x[:1.5]", "slice"},
                            {"x[True]", "True"},
                            {"len(x[0, 0, 0])", "len"},
                            {"(1, 2).shape", "needs an array"},
                            {"sin[x]", "round brackets"},
                            {"x(0)", "[ ]"}},
                           {{"x", x}});
}

TEST_CASE("asarray and casts") {
  check_true({"asarray([[1, 2, 3], (4, 5, 6)]).shape == (2, 3)",
              "asarray([[], []]).shape == (2, 0)", "asarray([]).dtype == float64",
              "asarray([True]).dtype == bool", "asarray([True, 2]).dtype == int64",
              "asarray([2 ** 63]).dtype == uint64", "asarray([1, 2.0]).dtype == float64",
              "asarray([1, 2j]).dtype == complex128", "asarray(1, dtype='uint8').dtype == uint8",
              "zeros(1, int).dtype == int64", "result_type(int8, uint8) == int16"});
  CHECK(run("float32(1)").item<float>() == 1);
  CHECK(run("float32(float16([0.1, 3]))").to_vector<float>() == Floats{Float16(0.1), 3});
  CHECK(integers("asarray([9007199254740993, -1.9, nan, inf], int64)") ==
        Integers{9007199254740993, -1, 0, INT64_MAX});
  CHECK(integers("asarray(range(3))") == Integers{0, 1, 2});
  check_refused({{"asarray([[1, 2], [3]])", "ragged"},
                 {"asarray([1, [2]])", "ragged"},
                 {"asarray([1, 'a'])", "the string 'a'"},
                 {"uint8([300])", "300 does not fit in uint8"},
                 {"float32([1j])", "complex"},
                 {"float32(1, 2)", "one positional"}});
}

TEST_CASE("creation and view functions") {
  CHECK(integers("arange(3)") == Integers{0, 1, 2});
  CHECK(integers("arange(7, 1, step=-3)") == Integers{7, 4});
  CHECK(integers("full(2, 7) + ones(2, int8) + zeros([2], dtype=int8)") == Integers{8, 8});
  CHECK(integers("full((2, 2), [1, 2])") == Integers{1, 2, 1, 2});
  CHECK(integers("(full_like(m, 4) + ones_like(m) + zeros_like(m))[0]") == Integers{5, 5, 5});
  CHECK(run("linspace(0, sqrt(4), 4, endpoint=False, dtype=float32)").to_vector<float>() ==
        Floats{0, 0.5, 1, 1.5});
  CHECK(integers("clip(m, max=3) + clip(m, 1, None)") == Integers{1, 2, 4, 6, 7, 8});
  CHECK(integers("flip(m, axis=1)") == Integers{2, 1, 0, 5, 4, 3});
  CHECK(integers("ravel(copy(flip(transpose(m))))") == Integers{5, 2, 4, 1, 3, 0});
  CHECK(integers("bitcast(-0.0, int64)") == Integers{INT64_MIN});
  check_true(
      {"reshape(x, shape=(-1, 2)).shape == (3, 2)", "squeeze(x).shape == (2, 3)",
       "expand_dims(x, axis=-1).shape == (2, 1, 3, 1)", "moveaxis(x, 0, -1).shape == (1, 3, 2)",
       "permute_dims(x, (1, 0, 2)).shape == (1, 2, 3)", "zeros(1, None).dtype == float64",
       "broadcast_to(x, (2, 4, 3)).size == 24", "broadcast_shapes((2, 1), 3) == (2, 3)",
       "broadcast_arrays(x, 1)[1].shape == x.shape"},
      {{"x", zeros({2, 1, 3})}});
}

TEST_CASE("a bad call names the function and the parameter") {
  check_refused<TypeError>({
      {"sin()", "sin(x): 'x' is missing"},
      {"sin(1, 2)", "at most 1 positional argument, not 2"},
      {"reshape(ones(6), 2, 3)", "reshape(x, (2, 3))"},
      {"zeros(3, dytpe=int8)", "did you mean 'dtype'"},
      {"zeros(3, shape=3)", "'shape' is given twice"},
      {"zeros(3, int8, 'cpu', 1)", "at most 3"},
      {"zeros(2, 3)", "'dtype' must be a dtype such as float32, not the integer 3"},
      {"zeros((2, 3.0))", "'shape' must be an integer or a tuple of integers, not the float 3.0"},
      {"sin('x')", "'x' must be an array or a number"},
      {"arange(ones(2))", "'start' must be a number"},
  });
}

TEST_CASE("slips on arrays name their fix") {
  check_refused({{"max(x, 0)", "maximum"},
                 {"min(x, 0)", "minimum"},
                 {"x > 0 and x < 1", "&"},
                 {"x > 0 or x < 1", "|"},
                 {"not x > 0", "~"},
                 {"x if x > 0 else 0", "select"},
                 {"if x > 0: x = 0\nx", "select"},
                 {"0 < x < 1", "&"},
                 {"x ^ 2", "**"},
                 {"x > 0 & x < 1", "brackets"},
                 {"linalg.nothing(x)", "unknown name 'linalg.nothing'"}},
                {{"x", ones(3)}});
}

TEST_CASE("the library's errors keep their class and gain a place") {
  check_refused<ShapeError>({{"a = ones(3)\na + ones(5)", "2:3: add: shapes (3,) and (5,)"}});
  check_refused<TypeError>({{"1 + select(ones(3), 1, 2)", "1:5: select"}});
  check_refused<IndexError>({{"ones(3)[17]", "1:8: "}});
}

TEST_CASE("a variable is let go of at its last use") {
  constexpr std::int64_t count = 1 << 20;
  constexpr std::int64_t bytes = count * sizeof(double);
  const auto peak = [&](std::string_view source) {
    reset_stats();
    const std::int64_t before = stats().peak_bytes;
    CHECK(run(source, {{"n", count}}).size() == count);
    return stats().peak_bytes - before;
  };
  CHECK(peak("a = eval(copy(ones(n))); b = eval(copy(ones(a.size))); b") < 2 * bytes);
  CHECK(peak("for k in range(3): a = eval(copy(full(n, 0.5 * k)))\na") < 2 * bytes);
  CHECK(peak("a = eval(copy(ones(n)))\nfor k in range(2): a.size\neval(copy(ones(n)))") <
        2 * bytes);
  CHECK(peak("a = eval(copy(ones(n))); b = eval(copy(zeros(n))); a + b") >= 2 * bytes);
}

TEST_CASE("threads share a program") {
  const Program program("t = x\nfor k in (1, 2, 3): t = t + k * n\nt");
  const Array x = array<std::int64_t>({0, 1});
  std::vector<Integers> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (int n = 0; n < 4; ++n) {
    threads.emplace_back([&, n] {
      for (int k = 0; k < 100; ++k) {
        results[n] = program.run({{"x", x}, {"n", n}})[0].to_vector<std::int64_t>();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (std::int64_t n = 0; n < 4; ++n) CHECK(results[n] == Integers{6 * n, (6 * n) + 1});
}

}  // namespace
}  // namespace ingot::testing

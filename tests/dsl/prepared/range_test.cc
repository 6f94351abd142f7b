// Warming a function for sizes that vary.
#include <random>
#include <thread>

#include "tests/embedding/helpers.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

namespace {

ig::ArgumentSpec up_to(std::int64_t most, ig::DType type = ig::int32) {
  return {.dtype = type, .shape = most, .variable_axis = 0};
}

Array evaluated(const Array& x) {
  ig::eval(x);
  return x;
}

Array counting(const ig::Shape& shape) {
  return evaluated(
      ig::reshape(ig::astype(ig::arange(ig::zeros(shape).size()) % 23, ig::int32), shape));
}

}  // namespace

TEST_CASE("warming takes about as many traces and plans whatever the maximum") {
  for (const std::int64_t most : {1 << 10, 1 << 16, 1 << 22}) {
    int traces = 0;
    const auto centre = [](const Array& x, const Array& gain) { return (x - ig::mean(x)) * gain; };
    ig::Prepared f = ig::compile([&](const Array& x, const Array& gain) {
      ++traces;
      return centre(x, gain);
    });
    ig::reset_stats();
    f.warm({up_to(most, ig::float32), {ig::float64}});
    CHECK(traces < 1200);
    CHECK(ig::stats().plans < 150);
    CHECK(f.signatures() == most + 1);
    f.refuse_new_signatures();
    for (const std::int64_t length : {std::int64_t{1}, most / 3, most - 1, most}) {
      const Array x = evaluated(sample({length}, ig::float32, 1));
      traces = 0;
      ig::reset_stats();
      const Array got = f({x, 0.5})[0];
      CHECK(traces + ig::stats().plans + ig::stats().compiles == 0);
      CHECK(got.to_vector<float>() == centre(x, ig::asarray(0.5F)).to_vector<float>());
    }
    CHECK_REFUSED(f({ig::zeros({most + 1}), 0.5}), ArgumentError, "not warmed");
  }
}

TEST_CASE("a function that reads a shape may do anything at any size") {
  ig::Prepared f = ig::compile([](const Array& x) { return x.size() == 5003 ? -x : x + x.size(); });
  f.warm({up_to(6000)});
  f.refuse_new_signatures();
  for (const int length : {5002, 5003, 5004, 7})
    CHECK(f({std::vector(length, 1)})[0](-1).item<int>() == (length == 5003 ? -1 : 1 + length));
  CHECK_REFUSED(f.warm({up_to(1 << 21)}), ShapeError, "reads a shape");
}

DEVICE_TEST("several axes may vary, each by itself") {
  const auto shift = [](const Array& x, const Array& row) { return x(Slice(1, {})) * 2 + row; };
  ig::Prepared f = ig::compile(shift);
  f.warm({{.dtype = ig::int32, .shape = ig::Shape{4, 4}, .sizes = {"rows", "columns"}},
          {.dtype = ig::int32, .shape = 4, .sizes = {"columns"}}});
  f.refuse_new_signatures();
  for (int rows = 0; rows <= 4; ++rows) {
    for (int columns = 0; columns <= 4; ++columns) {
      const Array x = counting({rows, columns});
      CHECK_SAME(f({x, counting({columns})})[0], shift(x, counting({columns})));
    }
  }
  CHECK_REFUSED(f({counting({3, 3}), counting({1})}), ArgumentError, "not warmed");
}

TEST_CASE("random sizes of a warmed function give what the function does") {
  const Array table = counting({700});
  const auto body = [&](const Array& x, const Array& y) {
    const Array odd = x(Slice(1, {}, 2));
    return std::pair(ig::sum(ig::expand_dims(odd, 1) * y, {.axis = 1}),
                     ig::concat({ig::flip(y), ig::array({1, 2}), table(Slice(3, 9))}));
  };
  ig::Prepared f = ig::compile(body);
  f.warm({up_to(900), up_to(500)});
  f.refuse_new_signatures();
  std::mt19937 random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const Array x = counting({random() % (trial % 2 == 0 ? 901 : 9)});
    const Array y = counting({random() % (trial % 3 == 0 ? 9 : 501)});
    const std::vector<Array> got = f({x, y});
    CHECK_SAME(got[0], body(x, y).first);
    CHECK_SAME(got[1], body(x, y).second);
  }
}

TEST_CASE(
    "a warmed range reads as much of a captured array as each size needs, and sees it change") {
  Array window = counting({300});
  ig::Prepared f =
      ig::compile([&](const Array& x) { return x * window(Slice(300 - x.size(), {})); });
  f.warm({up_to(300)});
  f.refuse_new_signatures();
  for (const int scale : {1, 2}) {
    if (scale == 2) window = evaluated(window * 2);
    for (const int length : {300, 5, 117})
      CHECK_SAME(f({std::vector(length, 3)})[0], 3 * window(Slice(300 - length, {})));
  }
}

TEST_CASE("a destination may have a size of its own, or lie on an argument") {
  ig::Prepared fill = ig::compile([](const Array& level) { return level * 2; });
  fill.warm({{ig::int64}}, {up_to(50)});
  fill.refuse_new_signatures();
  ig::Prepared turn = ig::compile([](const Array& x) { return ig::flip(x) + 1; });
  turn.warm({up_to(50)}, {{.in_place_of = 0}});
  turn.refuse_new_signatures();
  for (const int length : {50, 1, 9}) {
    std::vector<int> memory(length);
    fill.into({memory}, {length});
    CHECK(memory == std::vector(length, 2 * length));
    memory[0] = 0;
    turn.into({memory}, {memory});
    CHECK(memory.back() == 1);
  }
}

TEST_CASE("a function that is no formula of its sizes is warmed at each") {
  const auto ramp = [](const Array& x) { return x * (1.0 / static_cast<double>(x.size() + 1)); };
  ig::Prepared f = ig::compile(ramp);
  f.warm({up_to(400, ig::float32)});
  f.refuse_new_signatures();
  for (const int length : {400, 333, 2})
    CHECK_SAME(f({ig::ones(length, ig::float32)})[0], ramp(ig::ones(length, ig::float32)));
  CHECK_REFUSED(f.warm({up_to(70000, ig::float32)}), ShapeError, "a plan for each size");
}

TEST_CASE("copies and other threads share a warmed range, and name a bad index by their own size") {
  ig::Prepared f = ig::compile([](const Array& x, const Array& i) { return ig::take(x, i); });
  f.warm({up_to(200), {.dtype = ig::int32, .shape = 1}});
  f.warm({up_to(200), {.dtype = ig::int32, .shape = 1}});
  f.refuse_new_signatures();
  ig::Prepared copy = f;
  CHECK(copy.signatures() == f.signatures());
  CHECK(copy.signatures() <= 201);
  std::atomic<int> wrong = 0;
  const auto call = [&] {
    for (int length = 1; length <= 200; ++length) {
      std::vector<int> out(1);
      f.into({out}, {std::vector(length, length), std::vector{length - 1}});
      wrong += out[0] != length;
    }
  };
  std::thread other(call);
  call();
  other.join();
  CHECK(wrong == 0);
  CHECK_REFUSED(copy({std::vector(77, 0), std::vector{77}}), IndexError, "77");
}

TEST_CASE("sizes that make no sense are refused") {
  ig::Prepared f = ig::compile([](const Array& x, const Array& y) { return x + y; });
  CHECK_REFUSED(f.warm({{.shape = 4, .sizes = {"n"}}, {.shape = 5, .sizes = {"n"}}}), ShapeError,
                "'n' goes up to both 4 and 5");
  CHECK_REFUSED(f.warm({{.shape = 4, .sizes = {"n", "m"}}, {}}), ShapeError, "2 sizes");
  CHECK_REFUSED(f.warm({{.shape = 4, .variable_axis = 0, .sizes = {"n"}}, {}}), ArgumentError,
                "not both");
  CHECK_REFUSED(f.warm({up_to(4), up_to(5)}), ShapeError, "broadcast");
}

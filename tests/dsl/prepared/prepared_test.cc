#include <numeric>

#include "tests/embedding/helpers.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

namespace {

std::pair<Array, Array> soften(const Array& x, const Array& gain) {
  const Array scaled = x * gain;
  return {scaled - ig::max(scaled), ig::sum(x, {.axis = 0})};
}

bool is_on_host() { return ig::native_handles(ig::default_device()).context == nullptr; }

}  // namespace

DEVICE_TEST("a function is traced once for each signature, and numbers are run-time values") {
  int traces = 0;
  ig::Prepared f = ig::compile([&](const Array& x, const Array& gain) {
    ++traces;
    return soften(x, gain);
  });
  for (const int rows : {3, 5, 3}) {
    for (const double gain : {0.5, -2.0}) {
      const Array x = sample({rows, 4}, ig::float32, rows);
      const std::vector<Array> got = f({x, gain});
      CHECK_SAME(got[0], x * gain - ig::max(x * gain));
      CHECK_SAME(got[1], ig::sum(x, {.axis = 0}), 1e-6);
    }
  }
  CHECK(traces == 2);
  const Array turned = ig::flip(ig::matrix_transpose(sample({4, 3}, ig::float32, 9)));
  CHECK_SAME(f({turned, 2.0})[0], turned * 2 - ig::max(turned * 2));
  CHECK(f.signatures() == 3);
  CHECK_REFUSED(f({turned}), ArgumentError, "does not take 1 argument");
}

DEVICE_TEST("a program's numbers promote as they do when it runs, or are refused") {
  const Array x = ig::array<std::uint8_t>({0, 100, 200});
  const auto prepared = [&](const char* source, const ig::Scalar& g) {
    return ig::compile(ig::Program(source), {"x", "g"})({x, g})[0];
  };
  for (const char* source :
       {"x * g", "x * abs(g)", "x * astype(g, int64)", "x * (g / 4)",
        "astype(x, float32) * sqrt(g)", "astype(x, float32) * -(g + 1)", "x * (g + 1)",
        "clip(x, 0, g)", "astype(x, int64) * ((g > 0) + (g > 1))"}) {
    CAPTURE(source);
    CHECK_SAME(prepared(source, 2), ig::Program(source).run({{"x", x}, {"g", 2}})[0]);
  }
  CHECK_REFUSED(prepared("x < g", 300), TypeError, "300 does not fit uint8");
  CHECK_REFUSED(prepared("clip(x, g)", -1), TypeError, "-1 does not fit uint8");
  CHECK_REFUSED(prepared("x * (g + 1)", 255), TypeError, "256 does not fit uint8");
  CHECK_REFUSED(prepared("x * g ** -1", 2), TypeError, "may be a fraction");
}

DEVICE_TEST("a prepared function inside another gives the types that it gives outside") {
  ig::Prepared inner = ig::compile([](const Array& a) { return a + 1; });
  const auto outer = [&](const Array& x) { return x * inner({0.5})[0]; };
  const Array x = ig::array({1.F, 2.F});
  CHECK_SAME(ig::compile(outer)({x})[0], outer(x));
}

DEVICE_TEST("a result may be an argument or a capture") {
  Array offset = ig::array({1, 2, 3});
  ig::Prepared f = ig::compile([&](const Array& x) { return std::tuple(x + offset, x, offset); });
  const Array x = ig::array({10, 20, 30});
  std::ignore = f({x});
  offset.set(0, 100);
  ig::eval(offset);
  const std::vector<Array> got = f({x});
  check_pairs({{got[0], ig::array({110, 22, 33})}, {got[1], x}, {got[2], offset}});
}

DEVICE_TEST("a capture is followed through swaps, moves and new vectors, and traced only then") {
  std::vector<Array> state = {ig::array({1}), ig::array({2})};
  int traces = 0;
  const auto body = [&](const Array& x) {
    ++traces;
    Array own = state[0];
    own += x;
    return own;
  };
  std::array functions = {ig::compile(body), ig::compile(body)};
  const auto check = [&](int want) {
    traces = 0;
    for (int round = 0; round < 4; ++round) {
      CHECK(functions.at(round % 2)({ig::array({10})})[0].item<int>() == want);
      Array passing = state[0];
      passing = std::move(passing) + 1;
    }
    CHECK(traces == 2);
  };
  check(11);
  std::swap(state[0], state[1]);
  check(12);
  state[0] = std::move(state[0]) + 1;
  check(13);
  state = std::vector{state[1], state[0]};
  check(11);
}

DEVICE_TEST("a capture is followed through its arena") {
  ig::Arena arena(256);
  const Array weights = arena.carve("weights", 2, ig::int32);
  ig::Prepared f = ig::compile([&](const Array& x) { return x + weights(1); });
  for (const int value : {1, 1, 5}) {
    ig::eval_into(arena.at("weights"), value);
    CHECK(f({ig::array({10})})[0].item<int>() == 10 + value);
  }
}

TEST_CASE("captured borrowed memory is traced again only when it has changed") {
  std::vector<int> memory = {1, 2};
  Array lent = ig::borrow(memory);
  int traces = 0;
  ig::Prepared f = ig::compile([&](const Array& x) { return (++traces, x + ig::sum(lent)); });
  const auto call = [&] { return f({10})[0].item<std::int64_t>(); };
  CHECK(call() + call() == 26);
  memory[1] = 5;
  CHECK(call() + call() == 32);
  CHECK(traces == 2);
  lent.make_private();
  memory = std::vector<int>(100);
  CHECK(call() == 16);
}

DEVICE_TEST("a prepared function's own state moves on at each call, or it is refused") {
  Array state = ig::array({1}) * 1;
  ig::Prepared counts = ig::compile([&](const Array& x) { return x * (state = state + 1); });
  for (const int want : {20, 30, 40}) CHECK(counts({10})[0].item<int>() == want);
  CHECK_REFUSED(ig::compile([&](const Array& x) { return state += x; })({state}), ArgumentError,
                "captures");
  const auto reads = [&](const Array& x) { return x * ig::ReadAccess<int>(state * 2).size(); };
  CHECK(ig::compile(reads)({state})[0].item<int>() == 4);
  CHECK_REFUSED(
      ig::compile([](const Array& x) { return x * ig::ReadAccess<int>(x * 2).size(); })({state}),
      ArgumentError, "cannot read");
}

DEVICE_TEST("an update in a prepared function leaves its argument and its captures alone") {
  const Array base = ig::array({1, 2, 3});
  ig::Prepared f = ig::compile([&](Array x, const Array& value) {
    Array other = base;
    x.set(0, value);
    other.set(1, other(1) + value);
    return x + other;
  });
  const Array x = ig::array({10, 20, 30});
  for (const int value : {5, 7})
    CHECK_SAME(f({x, value})[0], ig::array({value + 1, 22 + value, 33}));
  CHECK_SAME(x, ig::array({10, 20, 30}));
}

DEVICE_TEST("a prepared function writes to a view of a borrow or an arena, even its argument") {
  ig::Prepared f = ig::compile([](const Array& x) { return ig::flip(x) - ig::min(x); });
  const ig::ScratchAccess<int> memory(ig::array({1, 2, 4, 8}));
  const Array view = ig::borrow({memory.memory(), ig::int32, memory.byte_offset()}, 4,
                                ig::row_major, {.device = ig::default_device()});
  const Array pending = view + 1;
  f.into({view}, {view});
  CHECK_SAME(view, ig::array({7, 3, 1, 0}));
  CHECK_SAME(pending, ig::array({2, 3, 5, 9}));
  const Array part = view(Slice{0, 3});
  CHECK_REFUSED(f.into({part}, {view}), ShapeError, "shape (4,) does not broadcast");
}

DEVICE_TEST("tracing refuses to read a value or to draw from the default generator") {
  const Array x = ig::array({1.0});
  CHECK_REFUSED(ig::compile([](const Array& a) { return a + a.item<double>(); })({x}),
                ArgumentError, "trac");
  CHECK_REFUSED(ig::compile([](const Array& a) { return a + ig::random::normal(0, 1, 1); })({x}),
                ArgumentError, "trac");
  CHECK((x + 1).item<double>() == 2);
}

DEVICE_TEST("a bad index fails one call of a prepared function") {
  ig::Prepared f = ig::compile([](const Array& x, const Array& i) { return ig::take(x, i); });
  const Array x = ig::array({4, 5});
  CHECK_REFUSED(f({x, ig::array({2})}), IndexError, "index 2");
  CHECK_SAME(f({x, ig::array({1})})[0], ig::array({5}));
}

DEVICE_TEST("a warmed program compiles nothing up to its maximum, and can refuse the rest") {
  ig::Prepared f =
      ig::compile(ig::Program("x * k + max(x) * len(x) + c"), {"x", "k"}, {}, {{"c", 1}});
  f.warm({{.dtype = ig::int32, .shape = 6, .variable_axis = 0}, {ig::int64}});
  f.refuse_new_signatures();
  for (int length = 1; length <= 6; ++length) {
    const Array x = ig::array(std::vector<int>(length, 2));
    ig::reset_stats();
    CHECK(f({x, 3})[0].to_vector<int>() == std::vector<int>(length, 7 + 2 * length));
    CHECK(ig::stats().compiles == 0);
  }
  CHECK_REFUSED(f({ig::array(std::vector<int>(7)), 3}), ArgumentError, "not warmed for int32 (7,)");
}

TEST_CASE("calls in a row are right however their memory moves and overlaps") {
  ig::Prepared f = ig::compile([](const Array& x, const Array& k) { return ig::flip(x) + k; },
                               {.device = ig::Device("cpu")});
  std::vector<int> memory(24);
  std::iota(memory.begin(), memory.end(), 0);
  std::minstd_rand random(1);
  for (int call = 0; call < 500; ++call) {
    const std::size_t length = 5 + random() % 8 / 7;
    const std::size_t from = random() % 18;
    const std::size_t to = random() % 18;
    std::vector<int> expected = memory;
    for (std::size_t k = 0; k < length; ++k)
      expected[to + k] = memory[from + length - 1 - k] + call;
    f.into({std::span(memory).subspan(to, length)},
           {std::span(memory).subspan(from, length), call});
    REQUIRE(memory == expected);
  }
}

TEST_CASE("a variable axis may be empty") {
  ig::Prepared f = ig::compile([](const Array& i) { return ig::take(ig::arange(5, 8), i); });
  f.warm({{.dtype = ig::int32, .shape = 2, .variable_axis = 0}});
  f.refuse_new_signatures();
  const std::vector<int> indices = {1, 0};
  std::vector<std::int64_t> out = {9, 9};
  f.into({std::span(out).first(0)}, {std::span(indices).first(0)});
  f.into({std::span(out).first(1)}, {std::span(indices).first(1)});
  CHECK(out == std::vector<std::int64_t>{6, 9});
}

DEVICE_TEST("host memory is read and written where the device can reach it") {
  ig::Prepared f = ig::compile([](const Array& x) { return x * 2; });
  std::vector<int> memory = {1, 2, 3, 4};
  const std::span all(memory);
  if (!is_on_host()) {
    CHECK_REFUSED(f.into({memory}, {memory}), DeviceError, "cannot use host memory");
    return;
  }
  f.into({all.last(3)}, {all.first(3)});
  CHECK(memory == std::vector{1, 2, 4, 6});
  CHECK_REFUSED(f.into({std::as_const(memory)}, {memory}), ArgumentError, "const memory");
}

DEVICE_TEST("a function is traced again when an array that it captures has changed") {
  int traces = 0;
  Array w = ig::array({1, 2});
  ig::Prepared f = ig::compile([&](const Array& x) {
    ++traces;
    return x * w(0);
  });
  const auto first = [&] { return f({ig::array({3})})[0].item<int>(); };
  CHECK(first() == 3);
  ig::eval(ig::abs(w) + w);
  CHECK(first() == 3);
  CHECK(traces == 1);
  f.refuse_new_signatures();
  w += 4;
  CHECK(first() == 15);
  w = ig::array({7, 8});
  CHECK(first() == 21);
  w.set(0, 9);
  CHECK(first() == 27);
}

DEVICE_TEST("arithmetic on a call's integers is exact, or the call is refused") {
  ig::Prepared f = ig::compile([](const Array& x, const Array& n) { return x + n * n * n % 100; });
  const Array x = ig::array<std::int8_t>({1});
  CHECK(f({x, 2'000'001})[0].item<std::int8_t>() == 2);
  CHECK_REFUSED(f({x, 3'000'000}), OverflowError, "does not fit int64");
}

TEST_CASE("a function keeps the plans that were warmed, and a fixed number of others") {
  ig::Prepared f =
      ig::compile([](const Array& x) { return -x; }, {.device = ig::Device("reference")});
  f.warm({{.dtype = ig::int32, .shape = 299, .variable_axis = 0}});
  for (int size = 300; size < 900; ++size) std::ignore = f({std::vector<int>(size)});
  CHECK(f.signatures() == 300 + 256);
  f.refuse_new_signatures();
  CHECK(f({std::vector<int>(1)})[0].size() == 1);
}

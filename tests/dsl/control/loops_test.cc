// Short bodies run inside a kernel and long ones in the plan, so most cases take both sizes.
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;
using Pair = std::pair<Array, Array>;

namespace {

constexpr std::int64_t widths[] = {3, 150};

Pair scan_on_host(const auto& f, Array carry, const Array& xs, bool reverse = false) {
  std::vector<Array> items = ig::unstack(xs);
  for (std::size_t k = 0; k < items.size(); ++k) {
    Array& item = items[reverse ? items.size() - 1 - k : k];
    std::tie(carry, item) = f(carry, item);
  }
  return {carry, ig::stack(items)};
}

}  // namespace

DEVICE_TEST("scan gives what a loop on the host does, in either direction") {
  for (const std::int64_t n : widths) {
    const Array scale = sample(n, ig::float64, 1);
    const auto step = [&](const Array& h, const Array& x) {
      return Pair(ig::roll(h, 1) * scale / 8 + x, ig::max(h - x));
    };
    for (const std::int64_t steps : {1, 4, 5}) {
      const Array xs = sample({steps, n}, ig::float64, 2);
      for (const bool reverse : {false, true}) {
        const auto [last, items] = ig::scan(step, scale, xs, {.reverse = reverse});
        const Pair wanted = scan_on_host(step, scale, xs, reverse);
        check_pairs({{last, wanted.first}, {items, wanted.second}});
      }
    }
    const auto [last, items] = ig::scan(step, scale, ig::zeros({0, n}));
    check_pairs({{last, scale}, {items, ig::zeros(0)}});
  }
}

DEVICE_TEST("carried arrays nest, may be exchanged, and keep the caller's values") {
  for (const std::int64_t n : widths) {
    const Array a = sample(n, ig::int32, 1);
    const Array b = sample(n, ig::int32, 2);
    using State = std::tuple<Pair, std::vector<Array>>;
    const auto [state, counts] = ig::scan(
        [](const State& s, const std::tuple<>& /*nothing*/) {
          const auto& [pair, rest] = s;
          return std::pair(State{{pair.second, pair.first + pair.second}, {rest[0] + 1}}, rest[0]);
        },
        State{{a, b}, {ig::asarray(0)}}, std::tuple(), {.length = 5});
    check_pairs({{std::get<0>(state).first, 3 * a + 5 * b},
                 {std::get<0>(state).second, 5 * a + 8 * b},
                 {counts, ig::arange(5)},
                 {a, sample(n, ig::int32, 1)}});
  }
}

DEVICE_TEST("a loop's body is traced once, and a short one is one launch") {
  const Array xs = sample(500, ig::float32, 1);
  const Array start = sample({}, ig::float32, 2);
  int calls = 0;
  const auto step = [&](const Array& y, const Array& x) {
    ++calls;
    return Pair(y / 2 + x, y);
  };
  ig::reset_stats();
  const Array items = ig::scan(step, start, xs).second;
  ig::eval(items);
  CHECK(calls == 1);
  if (fuses()) CHECK(ig::stats().launches == 1);
  CHECK_SAME(items(Slice{0, 9}), scan_on_host(step, start, xs(Slice{0, 9})).second);

  ig::Prepared prepared =
      ig::compile([&](const Array& x) { return ig::scan(step, start, x).second; });
  ig::reset_stats();
  const Array again = prepared({xs})[0];
  if (fuses()) CHECK(ig::stats().launches == 1);
  CHECK_SAME(again, items);
}

DEVICE_TEST("a long body's kernels and buffers do not depend on the count of steps") {
  if (!fuses() || !plans_everything()) return;
  const Array x = sample(400, ig::float32, 1);
  const auto run = [&](int steps) {
    ig::reset_stats();
    ig::eval(ig::fori_loop(
        0, steps, [](const Array&, const Array& u) { return (ig::roll(u, 1) + u) / 2; }, x));
    return ig::stats();
  };
  run(4);
  const ig::Stats few = run(6);
  const ig::Stats many = run(60);
  CHECK(many.compiles == 0);
  CHECK(many.allocations == few.allocations);
}

DEVICE_TEST("while_loop stops when its test fails, which may be at once") {
  for (const std::int64_t n : widths) {
    const auto shrink = [](const Array& x) {
      return ig::while_loop([](const Pair& s) { return ig::max(s.first) > 1; },
                            [](const Pair& s) { return Pair(s.first / 2, s.second + 1); },
                            Pair(x, ig::asarray(0)));
    };
    ig::Prepared prepared = ig::compile([&](const Array& x) { return shrink(x).second; });
    for (const int halvings : {0, 1, 4, 7}) {
      const Array x = ig::full(n, 1.F) * (1 << halvings);
      check_pairs({{shrink(x).first, ig::full(n, 1.F)}, {prepared({x})[0], ig::asarray(halvings)}});
    }
  }
}

DEVICE_TEST("fori_loop updates elements, between numbers or arrays") {
  for (const std::int64_t n : widths) {
    const Array x = sample(n, ig::int64, 1);
    const auto add_up = [](const Array& i, Array u) {
      u.set({i}, u(i) + u(i - 1));
      return u;
    };
    check_pairs({{ig::fori_loop(1, n, add_up, x), ig::cumulative_sum(x)},
                 {ig::fori_loop(1, ig::asarray(n), add_up, x), ig::cumulative_sum(x)},
                 {ig::fori_loop(5, 2, add_up, x), sample(n, ig::int64, 1)}});
    CHECK_THROWS_AS(elements(ig::fori_loop(1, n + 1, add_up, x)), ig::IndexError);
  }
}

DEVICE_TEST("loops nest, and see the values of those around them") {
  for (const std::int64_t n : widths) {
    const auto row = [](const Array& i, const Array& total) {
      return ig::fori_loop(0, i, [&](const Array& j, const Array& t) { return t + i * j; }, total);
    };
    CHECK_SAME(ig::fori_loop(0, 5, row, ig::zeros(n, ig::int64)), ig::full(n, std::int64_t{35}));
  }
}

DEVICE_TEST("cond meets no error in the arm that it does not take") {
  for (const std::int64_t n : widths) {
    const Array x = sample(n, ig::float64, 1);
    const auto guarded = [&](const Array& i) {
      return ig::cond(i < n, [&] { return x * x(i); }, [&] { return -x; });
    };
    ig::Prepared prepared = ig::compile(guarded);
    check_pairs({{guarded(ig::asarray(2)), x * x(2)},
                 {guarded(ig::asarray(999)), -x},
                 {prepared({ig::asarray(2)})[0], x * x(2)},
                 {prepared({ig::asarray(999)})[0], -x},
                 {ig::vmap(guarded)(ig::array({999, 2})), ig::stack({-x, x * x(2)})}});
  }
}

DEVICE_TEST("a loop that takes no step meets no error of its body") {
  const Array table = ig::array({1.0, 2.0});
  ig::Prepared add = ig::compile([&](const Array& i, const Array& n) {
    return ig::fori_loop(0, n, [&](const Array&, const Array& c) { return c + table(i); }, table);
  });
  CHECK_SAME(add({ig::asarray(7), ig::asarray(0)})[0], table);
  CHECK_SAME(add({ig::asarray(1), ig::asarray(3)})[0], table + 6);
}

DEVICE_TEST("a loop carries a random key") {
  const auto draw = [](const Array& key, const std::tuple<>& /*nothing*/) {
    const Array keys = ig::random::split(key);
    return Pair(keys(0), ig::random::uniform(0, 1, {2}, {.key = keys(1)}));
  };
  const Array drawn = ig::scan(draw, ig::asarray(7), std::tuple(), {.length = 3}).second;
  ig::random::Key key(7);
  for (int k = 0; k < 3; ++k) {
    const std::vector<ig::random::Key> keys = ig::random::split(key);
    CHECK_SAME(drawn(k), ig::random::uniform(0, 1, {2}, {.key = keys[1]}));
    key = keys[0];
  }
}

DEVICE_TEST("a loop or a branch that cannot work says why") {
  const Array x = ig::ones(3);
  const auto repeat = [&](const auto& f) {
    return ig::fori_loop(0, 2, [&](const Array&, const Array& u) { return f(u); }, x);
  };
  const auto add = [](const Array& a, const auto& /*item*/) { return Pair(a + 1, a); };
  CHECK_REFUSED(repeat([](const Array& u) { return u(Slice{1, {}}); }), Error, "shape (2,)");
  CHECK_REFUSED(repeat([](const Array& u) { return u > 0; }), Error, "bool");
  CHECK_REFUSED(repeat([](const Array& u) { return u * u(0).item<double>(); }), ArgumentError,
                "fori_loop");
  CHECK_REFUSED(repeat([](const Array& u) { return u + ig::random::uniform(0, 1, {3}); }),
                ArgumentError, "key");
  CHECK_REFUSED(ig::scan(add, x, Pair(x, ig::ones(4))), ShapeError, "does not have 3 steps");
  CHECK_REFUSED(ig::scan(add, x, std::tuple()), ArgumentError, "or a length");
  CHECK_REFUSED(
      ig::cond(x > 0, [&] { return -x; }, [&] { return x + 1; }), ShapeError, "one truth value");
  CHECK_REFUSED(ig::cond(x(0) > 0, [&] { return -x; }, [&] { return x(0); }), Error, "cond");
  Array escaped;
  static_cast<void>(repeat([&](const Array& u) { return escaped = u + 1; }));
  CHECK_THROWS_AS(elements(escaped), ig::ArgumentError);
}

// Updates: what they give, that nothing else sees them, and what they cost. The literal answers are
// NumPy's.
#include <numeric>
#include <thread>
#include <tuple>

#include "jit/support/types.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Index;
using ig::Shape;
using ig::Slice;

namespace {

Array ints(const std::vector<int>& values, const Shape& shape) { return ig::array(values, shape); }

std::vector<int> count_to(std::int64_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

/// In a buffer that nothing else refers to.
Array counting(const Shape& shape) {
  return ints(count_to(std::reduce(shape.begin(), shape.end(), 1L, std::multiplies())), shape);
}

Array after(Array x, std::initializer_list<Index> indices, const ig::Operand& value) {
  x.set(indices, value);
  return x;
}

/// Long enough for several threads or work-groups.
int long_length() { return is_simulated() ? 301 : 300'007; }

}  // namespace

DEVICE_TEST("set takes integers, slices and index arrays, and broadcasts its value") {
  const Array x = counting({2, 3});
  const Array pair = ig::array({-1, -2});
  CHECK_SAME(after(x, {1, -1}, 9), ints({0, 1, 2, 3, 4, 9}, {2, 3}));
  CHECK_SAME(after(x, {Slice{}, 0}, pair), ints({-1, 1, 2, -2, 4, 5}, {2, 3}));
  CHECK_SAME(after(x, {ig::ellipsis, Slice{{}, {}, -2}}, pair),
             ints({-2, 1, -1, -2, 4, -1}, {2, 3}));
  CHECK_SAME(after(x, {0, Slice{1, {}}}, ig::reshape(pair, {1, 1, 2})),
             ints({0, -1, -2, 3, 4, 5}, {2, 3}));
  CHECK_SAME(after(x, {ig::newaxis, 1}, 7), ints({0, 1, 2, 7, 7, 7}, {2, 3}));
  CHECK_SAME(after(x, {}, x(1)), ints({3, 4, 5, 3, 4, 5}, {2, 3}));
  CHECK_SAME(after(x, {Slice{1, 1}}, 7), x);
  CHECK_SAME(after(x, {ig::array({1, 0}), ig::array({0, -1})}, pair),
             ints({0, 1, -2, -1, 4, 5}, {2, 3}));
  CHECK_SAME(after(x, {Slice{}, ig::array({2, 0})}, pair), ints({-2, 1, -1, -2, 4, -1}, {2, 3}));
  CHECK_SAME(after(ig::asarray(1), {ig::ellipsis}, 2), ig::asarray(2));
}

DEVICE_TEST("set works on pending arrays, views and broadcasts") {
  CHECK_SAME(after(counting(4) * 2, {1}, 9), ig::array({0, 9, 4, 6}));
  CHECK_SAME(after(ig::flip(counting(4)), {1}, 9), ig::array({3, 9, 1, 0}));
  CHECK_SAME(after(counting(7)(Slice{1, {}, 2}), {1}, 9), ig::array({1, 9, 5}));
  CHECK_SAME(after(ig::matrix_transpose(counting({2, 2})), {0, 1}, 9), ints({0, 9, 1, 3}, {2, 2}));
  CHECK_SAME(after(ig::broadcast_to(counting(2), {2, 2}), {0, 1}, 9), ints({0, 9, 0, 1}, {2, 2}));
  CHECK_SAME(after(counting(4), {1}, 9)(Slice{1, 3}) + 1, ig::array({10, 3}));
}

DEVICE_TEST("set keeps the array's type") {
  for (const ig::DType type : {ig::bool_, ig::uint8, ig::float16, ig::float64, ig::complex64}) {
    CAPTURE(type);
    const Array x = after(ig::zeros(4, type), {ig::array({3, 1})}, true);
    CHECK_SAME(after(x, {0}, x(1)), ig::astype(ig::array({1, 1, 0, 1}), type));
  }
  CHECK_SAME(after(ig::zeros(2, ig::int8), {0}, ig::array({257})), ig::array<std::int8_t>({1, 0}));
}

DEVICE_TEST("a mask chooses elements, or rows, to set") {
  const Array x = counting({2, 3});
  const Array columns = ig::array({true, false, true});
  const Array row = ig::array({7, 8, 9});
  CHECK_SAME(after(x, {x > 3}, -1), ints({0, 1, 2, 3, -1, -1}, {2, 3}));
  CHECK_SAME(after(x, {x % 2 == 1}, row), ints({0, 7, 2, 8, 4, 9}, {2, 3}));
  CHECK_SAME(after(x, {ig::array({false, true})}, row), ints({0, 1, 2, 7, 8, 9}, {2, 3}));
  CHECK_SAME(after(x, {Slice{}, columns}, ints({7, 8}, {2, 1})), ints({7, 1, 7, 8, 4, 8}, {2, 3}));
  CHECK_SAME(after(x, {ig::ellipsis, columns}, ig::array({7, 8})),
             ints({7, 1, 8, 7, 4, 8}, {2, 3}));
  CHECK_SAME(after(x, {1, columns}, 0), ints({0, 1, 2, 0, 4, 0}, {2, 3}));
  CHECK_SAME(after(x, {x > 9}, ig::zeros(0, ig::int32)), x);
  // The integer and the mask are apart, so the value's first axis runs over the mask.
  CHECK_SAME(after(counting({1, 2, 3}), {0, Slice{}, columns}, ints({6, 7, 8, 9}, {2, 2})),
             ints({6, 1, 8, 7, 4, 9}, {1, 2, 3}));
  CHECK_REFUSED(after(x, {x > 3}, row), ShapeError, "chooses 2 elements, but the value has 3");
  CHECK_REFUSED(after(x, {x > 1}, row), ShapeError, "chooses 4 elements, but the value has 3");
  if (fuses()) CHECK(launches_for({after(x + 1, {x > 3}, -1) * 2}) == 1);
}

DEVICE_TEST("replace keeps the elements that its mask names") {
  Array x = counting(4);
  const Array old = x;
  ig::replace(x, x > 1, -x);
  CHECK_SAME(x, ig::array({0, -1, 2, 3}));
  CHECK_SAME(old, counting(4));
}

DEVICE_TEST("scatter_add counts each repeat") {
  const Array x = counting({2, 3});
  const Array i = ig::array({1, -1, 0});
  CHECK_SAME(ig::scatter_add(x, i, 10), ints({10, 11, 12, 23, 24, 25}, {2, 3}));
  CHECK_SAME(ig::scatter_add(x, {i, ig::array({2, 2, 0})}, ig::array({10, 20, 30})),
             ints({30, 1, 2, 3, 4, 35}, {2, 3}));
  CHECK_SAME(ig::scatter_add(x, {Slice{1, {}}, ig::array({0, 0})}, 5),
             ints({0, 1, 2, 13, 4, 5}, {2, 3}));
  CHECK_SAME(ig::scatter_add(x, {0, 1}, 5), ints({0, 6, 2, 3, 4, 5}, {2, 3}));
  CHECK_SAME(ig::scatter_add(x, x > 3, 5), ints({0, 1, 2, 3, 9, 10}, {2, 3}));
  CHECK_SAME(x, counting({2, 3}));

  const int count = long_length();
  std::vector<std::int64_t> totals(17);
  for (int k = 0; k < count; ++k) totals[k % 17] += k;
  const Array values = counting(count);
  CHECK_SAME(ig::scatter_add(ig::zeros(17, ig::int64), values % 17, values), ig::array(totals));
}

DEVICE_TEST("scatter_add takes every type") {
  const Array i = ig::array({2, 0, 2, 2});
  for (const ig::DType type : ig::jit::all_types) {
    CAPTURE(type);
    CHECK_SAME(ig::scatter_add(ig::zeros(3, type), i, true),
               ig::astype(ig::array({1, 0, 3}), type));
  }
  CHECK(ig::scatter_add(ig::ones(3, ig::uint8), i, 100)(2).item<std::uint8_t>() == 45);
  CHECK(ig::scatter_add(ig::ones(3, ig::complex64), i, std::complex(1.0, 2.0))(2)
            .item<std::complex<float>>() == std::complex(4.0F, 6.0F));
}

DEVICE_TEST("a repeated position keeps one of its values, whole") {
  // Simulators report the writers as a race.
  if (fuses() && is_simulated()) return;
  const Array k = counting(long_length());
  CHECK_SAME(after(ig::zeros(5, ig::int32), {k % 5}, k) % 5, counting(5));
  const Array z = after(ig::zeros(6, ig::complex64), {k % 5}, k * std::complex(1.0F, 1.0F));
  CHECK_SAME(ig::real(z), ig::imag(z));
  CHECK_SAME(ig::astype(ig::real(z), ig::int32) % 5, ig::array({0, 1, 2, 3, 4, 0}));
}

DEVICE_TEST("an update never shows through a handle, a slice or a pending expression") {
  const auto seen_by = [](auto observe) {
    Array x = counting(6);
    const Array observer = observe(x);
    x.set(Slice{2, 4}, -1);
    CHECK_SAME(x, ig::array({0, 1, -1, -1, 4, 5}));
    CHECK_SAME(observer, observe(counting(6)));
  };
  seen_by([](const Array& x) { return x; });
  seen_by([](const Array& x) { return x(Slice{1, 3}); });
  seen_by([](const Array& x) { return ig::reshape(x, {2, 3}); });
  seen_by([](const Array& x) { return x + 1; });
  seen_by([](const Array& x) { return x(Slice{3, {}}) + 1; });
  seen_by([](const Array& x) { return after(x, {0}, 9); });

  const Array parent = counting(6);
  CHECK_SAME(after(parent(Slice{1, 3}), {0}, -1), ig::array({-1, 2}));
  CHECK_SAME(parent, counting(6));
}

DEVICE_TEST("results of one plan may read an array from before its update") {
  Array x = counting(5);
  const Array doubled = x * 2;
  const Array total = ig::sum(x, {.dtype = ig::int32});
  x.set(Slice{1, 3}, -1);
  ig::eval(x, doubled, total);
  CHECK_SAME(x, ig::array({0, -1, -1, 3, 4}));
  CHECK_SAME(doubled, ig::array({0, 2, 4, 6, 8}));
  CHECK(total.item<int>() == 10);
}

DEVICE_TEST("the right side is read as it was before the update") {
  const int n = long_length();
  const auto check = [&](auto update, auto expected) {
    Array x = counting(n);
    update(x);
    std::vector<int> want = count_to(n);
    for (int& k : want) k = expected(k);
    CHECK(x.to_vector<int>() == want);
  };
  const Slice head{0, -1};
  const Slice tail{1, {}};
  check([&](Array& x) { x.set(tail, x(head)); }, [](int k) { return std::max(k - 1, 0); });
  check([&](Array& x) { x.set(head, x(tail)); }, [&](int k) { return std::min(k + 1, n - 1); });
  check([&](Array& x) { x.set(tail, x(tail) + x(head)); }, [](int k) { return k ? 2 * k - 1 : 0; });
  check([&](Array& x) { x.set(Slice{}, ig::flip(x)); }, [&](int k) { return n - 1 - k; });
  check([&](Array& x) { x.set(tail, ig::flip(x(tail))); }, [&](int k) { return k ? n - k : 0; });
  check([&](Array& x) { x.set(tail, x(tail) + x(1)); }, [](int k) { return k ? k + 1 : 0; });
  check([&](Array& x) { x.set(n - 1 - x, x); }, [&](int k) { return n - 1 - k; });
  check([&](Array& x) { x.set(tail, x(x(head))); }, [](int k) { return std::max(k - 1, 0); });
  check([&](Array& x) { x = ig::scatter_add(x, n - 1 - x, x); }, [&](int) { return n - 1; });
}

DEVICE_TEST("one update is right at disjoint offsets and then at overlapping ones") {
  const int n = long_length() / 3;
  Array x = counting(3 * n);
  std::vector<int> want = count_to(3L * n);
  for (const auto& [to, from] : {std::pair(0, 2 * n), {1, 0}, {n, n}, {n, 1}, {0, n}, {0, 1}}) {
    x.set(Slice{to, to + n}, x(Slice{from, from + n}) + 1);
    const std::vector<int> old = want;
    for (int k = 0; k < n; ++k) want[to + k] = old[from + k] + 1;
    CHECK(x.to_vector<int>() == want);
  }
}

DEVICE_TEST("updating one row costs one row") {
  if (!fuses()) return;
  const int n = is_simulated() ? 40 : 600;
  const std::int64_t row_bytes = 4L * n;
  Array x = ig::array(std::vector<float>(1L * n * n), {n, n});
  ig::reset_stats();
  const std::int64_t held = ig::stats().peak_bytes;
  for (int k = 1; k < n; ++k) x.set(k, x(k - 1) + 1);
  ig::eval(x);
  CHECK(ig::stats().bytes_written <= 2 * row_bytes * n);
  CHECK(ig::stats().peak_bytes - held <= 4 * row_bytes);
  CHECK(ig::stats().kernels <= 4);

  const Array rows = ig::array({0, 2});
  ig::reset_stats();
  x.set(rows, 7);
  x = ig::scatter_add(x, rows, 1);
  ig::eval(x);
  CHECK(ig::stats().bytes_written <= 5 * row_bytes);
  CHECK_SAME(x(Slice{0, 4}, -1), ig::array<float>({8, 1, 8, 3}));
  CHECK(x(-1, 0).item<float>() == static_cast<float>(n - 1));
}

DEVICE_TEST("a time loop needs no eval, and settles on a few kernels and buffers") {
  const int n = is_simulated() ? 67 : 50'021;
  const int steps = is_simulated() ? 40 : 300;
  std::vector<float> want = sample(n, ig::float32, 1).to_vector<float>();
  Array u = ig::array(want);
  ig::reset_stats();
  const std::int64_t held = ig::stats().peak_bytes;
  for (int step = 0; step < steps; ++step) {
    u.set(Slice{1, -1}, 0.5 * (u(Slice{0, -2}) + u(Slice{2, {}})));
    u.set(0, u(-2));
    const std::vector<float> old = want;
    for (int k = 1; k < n - 1; ++k) want[k] = 0.5F * (old[k - 1] + old[k + 1]);
    want[0] = want[n - 2];
  }
  CHECK(u.to_vector<float>() == want);
  if (!fuses()) return;
  CHECK(ig::stats().kernels <= 8);
  CHECK(ig::stats().peak_bytes - held <= 3 * 4 * n);
}

DEVICE_TEST("a bad index in an update throws, and nothing is lost") {
  const Array bad = ig::array({1, 6});
  const Array old = counting(6);
  CHECK_REFUSED(after(old, {bad}, -1), IndexError, "index 6");
  CHECK_REFUSED(ig::scatter_add(old, bad, 1).to_vector<int>(), IndexError, "index 6");
  CHECK_REFUSED(after(old, {Slice{0, 2}}, old(bad)).to_vector<int>(), IndexError, "index 6");
  CHECK_SAME(old, counting(6));
}

DEVICE_TEST("a failed plan leaves a dead buffer as it was") {
  const Array bad = ig::array({1, 6});
  const Array once = ig::scatter_add(counting(6), ig::array({0, 0}), 10);
  const auto read_beside = [&](const Array& other) {
    ig::eval(once, other);
    return other.to_vector<int>();
  };
  CHECK_THROWS_AS(read_beside(ig::scatter_add(counting(6), bad, 1)), ig::IndexError);
  CHECK_THROWS_AS(read_beside(counting(6)(bad)), ig::IndexError);
  CHECK_THROWS_AS(std::ignore = once(bad).to_vector<int>(), ig::IndexError);
  CHECK_SAME(once, ig::array({20, 1, 2, 3, 4, 5}));

  // The index comes from the buffer that it would overwrite, so a partial write would hide it.
  Array x = ig::array({1, 9, 0});
  CHECK_REFUSED(x.set(x(Slice{0, 2}), 0), IndexError, "index 9");
  CHECK_SAME(x, ig::array({1, 9, 0}));
}

DEVICE_TEST("threads read a shared pending update, which happens once") {
  if (fuses() && is_simulated()) return;
  for (int round = 0; round < 30; ++round) {
    Array x = counting(2003);
    x.set(Slice{1, {}}, x(Slice{1, {}}) + 1000);
    std::vector<int> seen(4);
    {
      std::vector<std::jthread> threads;
      threads.reserve(4);
      for (int k = 0; k < 4; ++k) {
        threads.emplace_back([&, k] {
          seen[k] = k == 3 ? after(x, {2}, 0).to_vector<int>()[4] : (x + k).to_vector<int>()[1];
        });
      }
    }
    CHECK(seen == std::vector{1001, 1002, 1003, 1004});
    CHECK(x.to_vector<int>()[2] == 1002);
  }
}

TEST_CASE("a bad update is refused by the call that makes it, and changes nothing") {
  Array x = counting({2, 3});
  const Array rows = ig::array({true, false});
  CHECK_REFUSED(x.set(0, 1.5), TypeError, "astype");
  CHECK_REFUSED(x.set(x > 0, ig::ones(1)), TypeError, "astype");
  CHECK_REFUSED(x.set(0, 1LL << 40), TypeError, "does not fit int32");
  CHECK_REFUSED(x.set(0, counting(2)), ShapeError,
                "(2,) does not broadcast to the target shape (3,)");
  CHECK_REFUSED(x.set(0, x), ShapeError, "(2, 3)");
  CHECK_REFUSED(x.set(2, 0), IndexError, "index 2");
  CHECK_REFUSED(x.set({Slice{}, rows}, 0), IndexError, "mask of shape (2,)");

  CHECK_REFUSED(x.set({0, x > 0}, 0), IndexError, "too many");
  CHECK_REFUSED(x.set(0, x(0).to(ig::Device("reference"))), DeviceError, ".to(");
  CHECK_REFUSED(ig::scatter_add(x, ig::array({0, 0}), 0.5), TypeError, "scatter_add");
  CHECK_REFUSED(ig::scatter_add(x, ig::array({0, 0}), counting(2)), ShapeError, "scatter_add");
  CHECK_SAME(x, counting({2, 3}));
}

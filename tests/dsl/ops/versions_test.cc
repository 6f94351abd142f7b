// An update costs its own elements, whoever else still reads the array. So does each part of a
// join.
#include <ingot/ingot.h>

#include <random>

#include "tests/support/devices.h"
#include "tests/support/values.h"

namespace {

namespace ig = ingot;
using ig::Array;
using ig::Slice;
using namespace ig::testing;

constexpr int side = 96;
constexpr int row_bytes = 4 * side;

/// Each row from the one before it, and the sum of all that was read on the way.
std::vector<Array> fill_rows(Array x) {
  Array total = ig::zeros({}, x.dtype());
  for (int row = 1; row < side; ++row) {
    x.set({row}, x(row - 1) * 0.5 + x(row));
    total = total + ig::max(x(row));
  }
  return {x, total};
}

}  // namespace

DEVICE_TEST("every old version keeps its values through random updates") {
  const int steps = is_simulated() ? 8 : 60;
  const auto run = [&] {
    std::mt19937 random(1);
    const auto region = [&]() -> std::array<ig::Index, 2> {
      const int k = static_cast<int>(random() % (side - 10));
      switch (random() % 4) {
        case 0: return {k, Slice{}};
        case 1: return {Slice{}, k};
        case 2: return {Slice{k + 9, k, -3}, Slice{k, k + 8, 2}};
        default: return {k, side - 1 - k};
      }
    };
    Array x = sample({side, side}, ig::int32, 1);
    std::vector<Array> kept;
    for (int step = 0; step < steps; ++step) {
      kept.push_back(step % 7 == 6 ? x : step % 2 == 0 ? x(region()) : x(region()) + 1);
      x.set(region(), step);
      if (step % 5 == 0) ig::eval(kept[random() % kept.size()]);
    }
    kept.push_back(x);
    std::ranges::shuffle(kept, random);
    Array total = ig::zeros({}, ig::int64);
    for (const Array& each : kept) ig::eval(total = total * 3 + ig::sum(each ^ 5));
    return total;
  };
  CHECK_AGREES(run());
}

DEVICE_TEST("a row is written in place while another value reads an earlier one") {
  if (!fuses()) return;
  Array x = sample({side, side}, ig::int32, 1);
  const std::vector<int> before = x(3).to_vector<int>();
  const Array reader = x(3) + 0;
  ig::reset_stats();
  x.set({3}, 9);
  ig::eval(x);
  CHECK(reader.to_vector<int>() == before);
  CHECK(ig::stats().bytes_written <= 6 * row_bytes);
}

DEVICE_TEST("swapping rows costs the rows") {
  if (!fuses()) return;
  Array x = sample({side, side}, ig::int32, 1);
  const std::vector<int> want = ig::flip(x, {0}).to_vector<int>();
  ig::reset_stats();
  for (int row = 0; row < side / 2; ++row) {
    const Array spare = x(row);
    x.set({row}, x(side - 1 - row));
    x.set({side - 1 - row}, spare);
  }
  CHECK(x.to_vector<int>() == want);
  CHECK(ig::stats().bytes_written <= 6 * side * row_bytes);
}

DEVICE_TEST("filling rows is linear, also when it is prepared or differentiated") {
  if (!fuses() || is_simulated()) return;
  const Array x = sample({side, side}, ig::float32, 1);
  const auto check_linear = [](const std::vector<Array>& results) {
    ig::eval(results);
    CHECK(ig::stats().bytes_written <= 24 * side * row_bytes);
    ig::reset_stats();
  };
  ig::reset_stats();
  const std::vector<Array> plain = fill_rows(x);
  check_linear(plain);

  const std::vector<Array> prepared = ig::compile([](const Array& y) { return fill_rows(y); })({x});
  check_linear(prepared);
  CHECK_SAME(prepared[0], plain[0]);
  CHECK_SAME(prepared[1], plain[1]);

  const Array slope = ig::grad([](const Array& y) { return ig::sum(fill_rows(y)[0](-1)); })(x);
  check_linear({slope});
  const Array halvings =
      ig::exp2(ig::astype(ig::arange(side, ig::int32) - (side - 1), ig::float64));
  CHECK_SAME(slope, ig::broadcast_to(ig::astype(halvings, ig::float32)(Slice{}, ig::newaxis),
                                     {side, side}));
}

DEVICE_TEST("joining many arrays takes their bytes and a few kernels") {
  const int count = is_simulated() ? 40 : 3000;
  const Array whole = sample({count, 6}, ig::int32, 1);
  for (const int axis : {0, 1}) {
    std::vector<Array> parts = ig::unstack(whole + 1);
    for (Array& part : parts) part = part * 2;
    ig::reset_stats();
    const Array stacked = ig::stack(parts, {.axis = axis});
    ig::eval(stacked);
    CHECK(ig::stats().kernels <= 4);
    if (fuses()) CHECK(ig::stats().bytes_written <= 3 * whole.bytes());
    CHECK_SAME(axis == 0 ? stacked : ig::matrix_transpose(stacked), (whole + 1) * 2);
  }
}

DEVICE_TEST("a join of many arrays has a gradient") {
  const Array weights = sample({40, 3}, ig::float32, 1);
  const auto f = [&](const Array& x) { return ig::sum(ig::stack(ig::unstack(x)) * weights); };
  CHECK_SAME(ig::grad(f)(ig::ones({40, 3}, ig::float32)), weights);
}

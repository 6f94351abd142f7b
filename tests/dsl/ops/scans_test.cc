// Running totals and differences.
#include <cmath>
#include <complex>

#include "jit/support/types.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

namespace {

using Longs = std::vector<std::int64_t>;

Array matrix() { return ig::array(std::vector{3, -1, 2, 4, 5, -2}, {2, 3}); }

}  // namespace

DEVICE_TEST("scans give NumPy's answers") {
  const Array x = matrix();
  const Array holed = ig::array({2.F, 1.F, NAN, 0.F});
  check_pairs({
      {ig::cumulative_sum(x, {.axis = 1}), ig::array(Longs{3, 2, 4, 4, 9, 7}, {2, 3})},
      {ig::cumulative_sum(x, {.axis = 0, .dtype = ig::int32, .include_initial = true}),
       ig::array(std::vector{0, 0, 0, 3, -1, 2, 7, 4, 0}, {3, 3})},
      {ig::cumulative_prod(x(1), {.include_initial = true}), ig::array(Longs{1, 4, 20, -40})},
      {ig::cumulative_min(x(0)), ig::array({3, -1, -1})},
      {ig::cumulative_max(x, {.axis = -1}), ig::array(std::vector{3, 3, 3, 4, 5, 5}, {2, 3})},
      {ig::cumulative_min(holed), ig::array({2.F, 1.F, NAN, NAN})},
      {ig::cumulative_sum(x(0) > 0), ig::array(Longs{1, 1, 2})},
      {ig::cumulative_sum(x(0) < 0, {.dtype = ig::bool_}), ig::array({false, true, true})},
      {ig::cumulative_sum(ig::array({-0.0, -0.0, 0.0})), ig::array({-0.0, -0.0, 0.0})},
      {ig::cumulative_sum(ig::asarray(7)), ig::array(Longs{7})},
      {ig::cumulative_prod(ig::zeros(0), {.include_initial = true}), ig::ones(1)},
      {ig::cumulative_sum(ig::ones(2100, ig::float16))(-1), ig::asarray(2100, ig::float16)},
  });
}

DEVICE_TEST("complex numbers scan") {
  using C = std::complex<double>;
  const Array z = ig::array({C(1, 2), C(3, -1), C(0, 1), C(2, 0), C(-1, 3)});
  check_pairs(
      {{ig::cumulative_sum(z), ig::array({C(1, 2), C(4, 1), C(4, 2), C(6, 2), C(5, 5)})},
       {ig::cumulative_prod(z), ig::array({C(1, 2), C(5, 5), C(-5, 5), C(-10, 10), C(-20, -40)})}});
}

DEVICE_TEST("every type scans along rows and columns") {
  for (const ig::DType type : ig::jit::all_types) {
    CAPTURE(ig::to_string(type));
    check_all_agree([&] {
      const Array x = ig::astype(sample({19, 37}, ig::int8, 1), type);
      ig::eval(x);
      return std::vector{ig::cumulative_sum(x, {.axis = 0}),
                         ig::cumulative_max(ig::real(x), {.axis = 1})};
    });
  }
}

DEVICE_TEST("long scans carry their totals from block to block") {
  const std::int64_t length = is_simulated() ? 2503 : 100003;
  check_all_agree([&] {
    const Array x = sample({3, length}, ig::int64, 1);
    return std::vector{ig::cumulative_sum(x, {.axis = 1}), ig::cumulative_sum(x * 2, {.axis = 0}),
                       ig::cumulative_max(x(0) + ig::arange(length) % 1777),
                       ig::cumulative_prod(ig::reshape(x | 1, {-1, 3}), {.axis = 0})};
  });
}

DEVICE_TEST("a scan's operand is not stored") {
  if (!fuses()) return;
  const Array x = sample({300, 70}, ig::float32, 1);
  CHECK(launches_for({ig::cumulative_sum(ig::select(x > 0, x, 0), {.axis = 1})}) == 1);
}

DEVICE_TEST("diff gives NumPy's answers") {
  const Array x = matrix();
  check_pairs({
      {ig::diff(x), ig::array(std::vector{-4, 3, 1, -7}, {2, 2})},
      {ig::diff(x, {.axis = 0}), ig::array(std::vector{1, 6, -4}, {1, 3})},
      {ig::diff(x, {.n = 2}), ig::array(std::vector{7, -8}, {2, 1})},
      {ig::diff(x, {.n = 0}), x},
      {ig::diff(x, {.n = 0, .prepend = 1}), x},
      {ig::diff(x, {.n = INT64_MAX}), ig::zeros({2, 0}, ig::int32)},
      {ig::diff(x(0), {.prepend = 0, .append = x(1)}), ig::array({3, -4, 3, 2, 1, -7})},
      {ig::diff(x(0), {.append = 0.5}), ig::array({-4.0, 3.0, -1.5})},
      {ig::diff(x(1) > 0), ig::array({false, true})},
  });
}

TEST_CASE("scans refuse bad arguments") {
  const Array x = matrix();
  CHECK_REFUSED(ig::cumulative_sum(x), ArgumentError, "shape (2, 3) needs an axis");
  CHECK_REFUSED(ig::cumulative_prod(x, {.axis = -3}), ShapeError, "axis -3 is out of range");
  CHECK_REFUSED(ig::cumulative_max(ig::ones(2, ig::complex64)), TypeError, "complex64");
  CHECK_REFUSED(ig::diff(x, {.n = -1}), ArgumentError, "diff: n, -1, is negative");
  CHECK_REFUSED(ig::diff(x, {.prepend = x(0)}), ShapeError, "diff: shapes (3,) and (2, 3)");
  CHECK_REFUSED(ig::diff(x(0, 0)), ShapeError, "rank 0");
}

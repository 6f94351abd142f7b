// The functions that NumPy's programs use most, on every device. Python's tests compare them with
// NumPy itself, in more forms.
#include <cmath>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

namespace {

Array floats(std::initializer_list<float> values, const ig::Shape& shape = {}) {
  return shape.empty() ? ig::array(values) : ig::array(values, shape);
}
Array longs(std::initializer_list<std::int64_t> values) { return ig::array(values); }

bool is_near(const Array& got, const Array& want) {
  return got.shape() == want.shape() &&
         ig::all(ig::isclose(got, want, {.atol = 1e-5, .equal_nan = true})).item<bool>();
}

}  // namespace

DEVICE_TEST("reductions that skip NaN") {
  const Array x = floats({1, NAN, 3, 8, NAN, NAN, NAN, NAN}, {2, 4});
  CHECK_SAME(ig::nansum(x, {.axis = 1}), floats({12, 0}));
  CHECK_SAME(ig::nanmax(x, {.axis = 1}), floats({8, NAN}));
  CHECK_SAME(ig::nanmedian(x, {.axis = 1}), floats({3, NAN}));
  CHECK_SAME(ig::nanpercentile(x, 75, {.axis = 1}), floats({5.5, NAN}));
  CHECK_SAME(ig::nancumsum(x(0)), floats({1, 1, 4, 12}));
  CHECK(is_near(ig::nanmean(x, {.axis = 1}), floats({4, NAN})));
  CHECK(is_near(ig::nanvar(x, {.axis = 1, .correction = 1}), floats({13, NAN})));
  CHECK(ig::nanargmax(x).item<std::int64_t>() == 3);
  CHECK_REFUSED(ig::nanargmin(x, {.axis = 1}), ArgumentError, "nothing but NaN");
  const auto total = [](const Array& v) { return ig::nanmean(v); };
  CHECK(is_near(ig::grad(total)(floats({1, NAN, 3})), floats({0.5, 0, 0.5})));
}

DEVICE_TEST("statistics and calculus on samples") {
  const Array x = floats({0, 1, 3, 4});
  const Array y = x * x;
  CHECK(is_near(ig::average(y, {.weights = floats({1, 0, 0, 3})}), ig::asarray(12.F)));
  CHECK(is_near(ig::cov(x, {.y = -2 * x}) * 3, floats({10, -20, -20, 40}, {2, 2})));
  CHECK(is_near(ig::corrcoef(x, {.y = -2 * x}), floats({1, -1, -1, 1}, {2, 2})));
  CHECK_SAME(ig::gradient(y), floats({1, 4.5, 7.5, 7}));
  CHECK(is_near(ig::gradient(y, {.spacing = x, .edge_order = 2}), 2 * x));
  CHECK_SAME(ig::trapezoid(y, {.x = x}), ig::asarray(23.F));
  CHECK_SAME(ig::polyval(floats({1, 0, -1}), x), y - 1);
  CHECK(is_near(ig::polyfit(x, y + 2 * x + 3, 2), floats({1, 2, 3})));
  CHECK(is_near(ig::linalg::norm(floats({3, 0, 0, 4}, {2, 2})), ig::asarray(5.F)));
  CHECK_REFUSED(ig::average(y, {.weights = floats({1, 2})}), ShapeError, "average: weights");
}

DEVICE_TEST("stacking, splitting and positions") {
  const Array x = longs({5, 0, 7, 0, 2, 2});
  const std::vector<Array> parts = ig::split(x, {1, 4});
  CHECK_SAME(parts[1], longs({0, 7, 0}));
  CHECK_SAME(ig::hstack(parts), x);
  CHECK_SAME(ig::column_stack(ig::split(x, 3)), ig::matrix_transpose(ig::reshape(x, {3, 2})));
  CHECK(ig::array_split(x, 4)[2].size() == 1);
  CHECK_SAME(ig::ravel(ig::rot90(ig::reshape(x, {2, 3}))), longs({7, 2, 0, 2, 5, 0}));
  CHECK_SAME(ig::ravel(ig::diag(longs({3}), {-1})), longs({0, 0, 3, 0}));
  CHECK_SAME(ig::kron(longs({1, 10}), longs({2, 3})), longs({2, 3, 20, 30}));
  CHECK_SAME(ig::pad(longs({1, 2}), {3, 1}, {ig::PadMode::symmetric}), longs({2, 2, 1, 1, 2, 2}));
  CHECK_SAME(ig::ravel_multi_index(ig::unravel_index(x, {2, 4}), {2, 4}), x);
  CHECK_SAME(ig::digitize(x, longs({6, 2})), longs({1, 2, 0, 2, 1, 1}));
  CHECK_SAME(ig::lexsort({-ig::arange(6), x}), longs({3, 1, 5, 4, 0, 2}));
  CHECK_SAME(ig::setdiff1d(x, longs({0, 7})), longs({2, 5}));
  CHECK_REFUSED(ig::split(x, 4), ShapeError, "array_split");
}

DEVICE_TEST("elementwise formulas") {
  CHECK_SAME(ig::fmod(longs({-7, 7, INT64_MIN}), longs({2, -2, 3})), longs({-1, 1, -2}));
  CHECK_SAME(ig::fmin(floats({NAN, 1, 5}), floats({2, NAN, 3})), floats({2, 1, 3}));
  CHECK_SAME(ig::heaviside(floats({-1, 0, 2, NAN}), 0.5), floats({0, 0.5, 1, NAN}));
  CHECK_SAME(ig::nan_to_num(floats({NAN, INFINITY, 1}), {.posinf = 9}), floats({0, 9, 1}));
  CHECK(is_near(ig::around(floats({1.234, -5.678}), 1), floats({1.2, -5.7})));
}

DEVICE_TEST("a draw without replacement takes each entry once, and none of probability 0") {
  const ig::random::Key key(4);
  const Array all = ig::arange(50);
  const Array shuffled = ig::random::permutation(all, {.key = key});
  CHECK_SAME(ig::sort(shuffled), all);
  CHECK(ig::any(shuffled != all).item<bool>());
  const Array p = floats({0.5, 0, 0.25, 0.25, 0});
  CHECK_SAME(ig::sort(ig::random::choice(ig::arange(5), 3, {.replace = false, .p = p, .key = key})),
             longs({0, 2, 3}));
  CHECK_SAME(ig::unique_values(ig::random::choice(ig::arange(5), 200, {.p = p, .key = key})),
             longs({0, 2, 3}));
}

DEVICE_TEST("a sum over many axes that fall just short of powers of two is whole") {
  if (is_simulated()) return;
  for (const ig::Shape& shape :
       {ig::Shape{15, 15, 15, 15}, ig::Shape{3, 31, 31, 31}, ig::Shape{7, 7, 7, 7, 7, 7}}) {
    const Array x = ig::copy(ig::ones(shape, ig::float32));
    ig::eval(x);
    CHECK(ig::sum(x).item<float>() == static_cast<float>(x.size()));
  }
}

// What the transforms promise, beyond each rule's arithmetic.
#include <cmath>
#include <thread>

#include "tests/dsl/gradient/functions.ingot.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::Slice;

namespace {

/// Of the sum of what `f` gives.
Array slope(auto f, const Array& x) {
  return ig::grad([&](const Array& at) { return ig::sum(f(at)); })(x);
}

}  // namespace

DEVICE_TEST("grad takes one array, several or a vector, and holds what it captures constant") {
  const Array x = ig::array({1.F, 2.F});
  const auto cube = [](const Array& v) { return ig::sum(v * v * v); };
  const auto [value, gradient] =
      ig::value_and_grad([](const auto& a, const auto& /*b*/) { return ig::sum(a * a); })(x, x);
  const auto of_vector =
      ig::grad([](const std::vector<Array>& all) { return ig::vecdot(all[0], all[1]); });
  check_pairs({
      {value, ig::asarray(5.F)},
      {gradient[0], 2 * x},
      {gradient[1], ig::zeros_like(x)},
      {of_vector({x, 3 * x})[1], x},
      {slope([&](const Array& v) { return v * x; }, x), x},
      {slope([](const Array& v) { return v * ig::stop_gradient(v) + ig::floor(v); }, x), x},
      {slope(ig::grad(cube), x), 6 * x},
      {ig::jvp(ig::grad(cube), {x}, {x}).tangents[0], 6 * x * x},
      {slope([](const Array& v) { return v * slope([&](const Array& w) { return v + w; }, v); }, x),
       ig::ones_like(x)},
      {slope([](const Array& v) { return ig::astype(v, ig::float64) * 3; },
             ig::astype(x, ig::float16)),
       ig::full(2, 3, ig::float16)},
      {slope([](const Array& v) { return ig::maximum(v, 1) + ig::max(v * 0 + v(0)); }, x),
       ig::array({2.5F, 1.F})},
      {slope([](const Array& v) { return ig::concat({v, v(Slice{0, 0})}); }, x), ig::ones_like(x)},
  });
}

DEVICE_TEST("what is not taken contributes zero, even where its derivative is NaN") {
  const Array x = ig::array({-1.0, 0.0, 4.0});
  const Array want = ig::array({0.0, 0.0, 0.25});
  const auto guarded = [](const Array& v) {
    return ig::select(v > 0, ig::exp(ig::log(ig::sqrt(v))), 0);
  };
  const auto inside = [](const Array& v) { return ig::sqrt(ig::select(v > 0, v, 0)); };
  const auto check = [&](auto f) { CHECK_SAME(slope(f, x), want, 1e-15); };
  check(guarded);
  check(inside);
  check([](const Array& v) { return ig::sqrt(v)(2); });
  check([](const Array& v) { return ig::sqrt(v)(ig::array({2})); });
  check([](const Array& v) {
    return ig::select(v > 0, ig::matmul(ig::sqrt(v)(Slice{}, ig::newaxis), ig::ones(1)), 0);
  });
  check([](const Array& v) {
    return ig::select(v > 0, lifted::guarded(v, 0.0),
                      ig::select(v < 0, lifted::guarded(v, 1.0), 0));
  });
  CHECK_SAME(ig::jvp(inside, {x}, {ig::ones(3)}).tangents[0], want, 1e-15);
  CHECK_SAME(slope([&](const Array& v) { return slope(guarded, v); }, x), want / -8, 1e-15);
  CHECK(std::isnan(
      slope([](const Array& v) { return ig::square(ig::sqrt(v)); }, x)(1).item<double>()));
}

DEVICE_TEST("evaluations, updates, transfers and threads inside the function lose nothing") {
  const Array x = ig::array({1.0, 2.0, 3.0});
  const auto f = [](const Array& v) {
    Array y = v * v;
    ig::eval(y);
    const Array cubes = y * v;
    y.set(0, 0);
    ig::eval(y);
    if ((ig::sum(y) > 0).item<bool>()) std::thread([&] { y = y + cubes; }).join();
    return y.to(ig::Device("reference")) * 2;
  };
  CHECK_SAME(slope(f, x), ig::array({6.0, 32.0, 66.0}));
  const auto long_loop = [](Array v) {
    for (int step = 0; step < 300; ++step) v = ig::roll(v, 1) + 1;
    return v * v;
  };
  if (!is_simulated()) CHECK_SAME(slope(long_loop, x), 2 * (x + 300));
}

DEVICE_TEST("a pullback keeps the values that borrowed memory had") {
  std::vector<double> memory = {1, 2};
  const Array borrowed = ig::borrow(memory).to(ig::default_device());
  const ig::VjpResult result =
      ig::vjp([&](const Array& v) { return v * v * borrowed; }, {borrowed});
  ig::eval_into(memory, 0);
  CHECK_SAME(result.pullback({ig::ones(2)})[0], ig::array({2.0, 8.0}));
}

DEVICE_TEST("a backward pass fuses, and can be prepared") {
  const Array x = sample(50, ig::float32, 1);
  const auto gradient =
      ig::grad([](const Array& v) { return ig::sum(ig::tanh(v(Slice{1, {}}) - v(Slice{0, -1}))); });
  if (fuses()) CHECK(launches_for({gradient(x)}) == 1);
  CHECK_SAME(ig::compile([&](const Array& v) { return gradient(v); })({x})[0], gradient(x));
}

DEVICE_TEST("a prepared function can be differentiated") {
  const Array x = ig::array({1.0, 2.0});
  ig::Prepared square = ig::compile([](const Array& v) { return v * v; });
  CHECK_SAME(square({x})[0], x * x);
  CHECK_SAME(slope([&](const Array& v) { return square({v})[0]; }, x), 2 * x);
}

DEVICE_TEST("what has no rule is an error that names it") {
  const Array x = ig::eye(2) * 2;
  std::vector<double> memory(4);
  CHECK_REFUSED(
      slope([](const Array& v) { return ig::bitcast(ig::bitcast(v, ig::int64) + 1, ig::float64); },
            x),
      TypeError, "bitcast has no");
  CHECK_REFUSED(slope([](const Array& v) { return lifted::scramble(v); }, x), TypeError,
                "scramble works on the bits");
  CHECK_REFUSED(slope([](const Array& v) { return ig::real(ig::linalg::eigvals(v)); }, x),
                TypeError, "eigvals has no");
  CHECK_REFUSED(slope([](const Array& v) { return ig::linalg::svd(v(Slice{0, 1})).vh; }, x),
                TypeError, "reduced form");
  CHECK_REFUSED(
      slope([&](const Array& v) { return ig::eval_into(memory, ig::reshape(v, 4)), v; }, x),
      ArgumentError, "eval_into has no");
  CHECK_REFUSED(slope([](const Array& v) { return v; }, x > 0), TypeError, "argument 0 is bool");
  CHECK_REFUSED(ig::grad([](const Array& v) { return v; })(x), ShapeError, "not one number");
  CHECK_REFUSED(ig::jvp([](const Array& v) { return v; }, {x}, {x(0)}), ShapeError,
                "tangent 0 has shape (2,)");
}

// Derivatives where the formula has none, and derivatives that would be lost.
#include <cmath>
#include <sstream>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

namespace {

Array floats(const std::vector<float>& values, const ig::Shape& shape) {
  return ig::array(values, shape);
}

}  // namespace

DEVICE_TEST("deviations and norms are flat where they have a corner") {
  const Array rows = floats({2, 2, 1, 3}, {2, 2});
  CHECK_SAME(ig::grad([](const Array& x) { return ig::sum(ig::std(x, {.axis = 1})); })(rows),
             floats({0, 0, -0.5, 0.5}, {2, 2}), 1e-6);
  for (const double order : {0.5, 1.5, 3.0}) {
    const auto norms = [&](const Array& x) {
      return ig::sum(ig::linalg::vector_norm(x, {.axis = 1, .ord = order}));
    };
    CHECK_SAME(ig::grad(norms)(floats({0, 0, 0, -3}, {2, 2})), floats({0, 0, 0, -1}, {2, 2}), 1e-5);
  }
  CHECK_SAME(ig::grad([](const Array& x) { return ig::atan2(x(0), x(1)); })(floats({0, 0}, 2)),
             floats({0, 0}, 2), 1e-9);
}

DEVICE_TEST("logsumexp at an infinity has the maximum's derivative") {
  const Array rows = floats({-INFINITY, -INFINITY, INFINITY, 1, -INFINITY, 1}, {3, 2});
  CHECK_SAME(ig::grad([](const Array& x) { return ig::sum(ig::logsumexp(x, {.axis = 1})); })(rows),
             floats({0.5, 0.5, 1, 0, 0, 1}, {3, 2}), 1e-6);
}

DEVICE_TEST("a singular matrix's determinant has its cofactors for a gradient") {
  const auto gradient = ig::grad([](const Array& x) { return ig::sum(ig::linalg::det(x)); });
  const Array batch = floats({1, 2, 2, 4, 1, 2, 3, 4, 0, 0, 0, 0}, {3, 2, 2});
  const Array cofactors = floats({4, -2, -2, 1, 4, -3, -2, 1, 0, 0, 0, 0}, {3, 2, 2});
  CHECK_SAME(gradient(batch), cofactors, 1e-5);
  CHECK_SAME(ig::compile([&](const Array& x) { return gradient(x); })({batch})[0], cofactors, 1e-5);
}

DEVICE_TEST("a count is not rounded to a narrow float") {
  if (is_simulated()) return;
  const Array places = ig::zeros(70'000, ig::int32);
  const auto kept = [&](const Array& values) {
    Array x = ig::zeros(1, ig::float16);
    x.set(places, values);
    return ig::sum(x) * 1000;
  };
  CHECK_SAME(ig::grad(kept)(ig::ones(70'000, ig::float16))(0), ig::asarray(1. / 70, ig::float16),
             1e-4);
  CHECK(!ig::isin(2049, ig::full(1, 2048, ig::float16)).item<bool>());
}

DEVICE_TEST("a differentiated value can be printed and compared, but not read") {
  const auto read = [](auto use) {
    return ig::grad([&](const Array& x) { return x * use(x); })(ig::asarray(3.F))
        .template item<float>();
  };
  CHECK_REFUSED(read([](const Array& x) { return x.item<float>(); }), ArgumentError,
                "stop_gradient");
  CHECK_REFUSED(read([](const Array& x) { return (x + 1).to_vector<float>()[0]; }), ArgumentError,
                "stop_gradient");
  CHECK_REFUSED(read([](const Array& x) { return ig::ReadAccess<float>(x).shape().size(); }),
                ArgumentError, "stop_gradient");
  CHECK(read([](const Array& x) { return ig::stop_gradient(x).item<float>(); }) == 3);
  CHECK(read([](const Array& x) { return (x > 1).item<bool>() && to_string(x) == "3.0"; }) == 1);
}

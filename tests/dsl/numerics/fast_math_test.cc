// What fast math changes, and where it ends.
#include <thread>

#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

namespace {

/// `x * x - rounded` is 0, unless the product is exact.
constexpr float near_one = 1 + 0x1p-12F;
constexpr float rounded = 1 + 0x1p-11F;

Array residual(const Array& x) { return x * x - rounded; }
bool is_contracted(const Array& y) { return y.to_vector<float>()[0] == 0x1p-24F; }

}  // namespace

DEVICE_TEST("fast math contracts what its own thread records inside its scope") {
  const Array x = ig::array({near_one, near_one});
  CHECK(!is_contracted(residual(x)));
  Array later;
  {
    const ig::FastMath fast;
    later = residual(x);
    CHECK(is_contracted(-(rounded - ig::square(x))));
    Array elsewhere;
    std::thread([&] { elsewhere = residual(x); }).join();
    CHECK(!is_contracted(elsewhere));
    const ig::FastMath exact(false);
    CHECK(!is_contracted(residual(x)));
  }
  CHECK(is_contracted(later));
  CHECK(!is_contracted(residual(x)));
}

DEVICE_TEST("a prepared function keeps a plan for each kind of math") {
  const Array x = ig::array({near_one, near_one});
  auto f = ig::compile(residual);
  for (const bool enabled : {false, true, false, true}) {
    const ig::FastMath math(enabled);
    CHECK(is_contracted(f({x})[0]) == enabled);
  }
}

DEVICE_TEST("looser functions are close to the exact ones, and so are their derivatives") {
  const Array x = ig::astype(ig::arange(1, 40), ig::float32) / 41;
  const auto f = [](const Array& y) {
    return ig::stack({ig::tan(y), ig::sinh(y), ig::cosh(y), ig::atanh(y), ig::hypot(y, 2),
                      ig::pow(y - 2, 5), ig::pow(y, -3), ig::pow(y, 1.7), ig::pow(y, -0.5),
                      ig::pow(10, y), y / 7, y * y + y});
  };
  const auto slope =
      ig::grad([&](const Array& y) { return ig::sum(ig::sin(f(y)(ig::Slice{0, 6}))); });
  const Array exact = f(x);
  const Array exact_slope = slope(x);
  const ig::FastMath fast;
  CHECK_SAME(f(x), exact, 2e-6);
  CHECK_SAME(slope(x), exact_slope, 1e-3);
  const Array zero = ig::zeros(1, ig::float32);
  CHECK_SAME(ig::grad([](const Array& y) { return ig::sum(ig::pow(y, 1.5)); })(zero), zero);
  CHECK_SAME(ig::zeros(2, ig::float32) / 1e-39, ig::zeros(2, ig::float32));
  CHECK_SAME(ig::around(ig::full(2, 125.71, ig::float32), 1), ig::full(2, 125.7, ig::float32));
  CHECK_SAME(ig::arange(3) * 3 + 1, ig::array<std::int64_t>({1, 4, 7}));
  CHECK_REFUSED(x * x + ig::ones(2, ig::float32), ShapeError, "add");
}

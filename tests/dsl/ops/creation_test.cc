#include <bit>

#include "jit/support/types.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;
using ig::array;

DEVICE_TEST("host data goes in and comes out") {
  const Array x = array(std::vector<float>{1, 2, 3, 4, 5, 6}, {2, 3});
  CHECK(x.shape() == ig::Shape{2, 3});
  CHECK(x.ndim() == 2);
  CHECK(x.size() == 6);
  CHECK(x.device() == ig::default_device());
  CHECK(ig::matrix_transpose(x).to_vector<float>() == std::vector<float>{1, 4, 2, 5, 3, 6});
  CHECK(x(1, 2).item<float>() == 6);
  CHECK((x > 3).to_vector<bool>() == std::vector{false, false, false, true, true, true});
  CHECK_REFUSED(x.to_vector<double>(), TypeError, "float32, not float64");
  CHECK_REFUSED(x.item<float>(), ShapeError, "6 elements");
  CHECK(x.shape()[-1] == 3);
  CHECK_REFUSED(x.shape()[2], IndexError, "axis 2");
  CHECK_REFUSED(ig::zeros(1LL << 50).to_vector<float>(), TypeError, "float64, not float32");
  CHECK_REFUSED(ig::astype(x, std::bit_cast<ig::DType>('c')), TypeError,
                "99 is not an element type");
  float too_small[5];
  CHECK_REFUSED(x.to_host(too_small, sizeof too_small), ArgumentError, "24 bytes");
  CHECK_REFUSED(array(std::vector<int>{1, 2, 3}, {2, 2}), ShapeError, "3 values");
  CHECK_REFUSED(array({1, 2, 3}, {2, 2}), ShapeError, "3 values");
  CHECK_SAME(array({1, 2, 3, 4}, {2, 2}), ig::reshape(array({1, 2, 3, 4}), {2, 2}));
}

DEVICE_TEST("arrays move between devices") {
  const Array x = ig::flip(sample({4, 5}, ig::complex64, 1));
  const ig::Device other(fuses() ? "reference" : "cpu");
  CHECK(x.to(other).device() == other);
  CHECK_SAME(x.to(other).to(x.device()), x);
  CHECK(ig::stats().transfers == 1);
}

DEVICE_TEST("constant arrays of every type") {
  for (const ig::DType type : ig::jit::all_types) {
    CHECK(elements(ig::ones({1, 2}, type)) == std::vector<std::complex<long double>>(2, 1));
  }
  CHECK_SAME(ig::full(2, 7), array<std::int64_t>({7, 7}));
  CHECK_SAME(ig::full_like(array({1, 2}), -2.9), array({-2, -2}));
  CHECK_SAME(ig::zeros_like(array({1.f})), array({0.f}));
  CHECK(ig::asarray(std::complex(1.f, 2.f)).item<std::complex<float>>() == std::complex(1.f, 2.f));
  CHECK_REFUSED(ig::full(2, 256, ig::uint8), TypeError, "256");
}

DEVICE_TEST("arange and linspace match NumPy") {
  CHECK_SAME(ig::arange(3), array<std::int64_t>({0, 1, 2}));
  CHECK_SAME(ig::arange(5, -3, -3, ig::int8), array<std::int8_t>({5, 2, -1}));
  CHECK_SAME(ig::arange(2, 4, ig::float32), array({2.f, 3.f}));
  CHECK_SAME(ig::arange(1, 1.35, 0.1), array({1.0, 1.1, 1.2000000000000002, 1.3000000000000003}));
  CHECK_SAME(ig::arange(UINT64_MAX - 2, UINT64_MAX),
             array<std::uint64_t>({UINT64_MAX - 2, UINT64_MAX - 1}));
  CHECK(ig::arange(3, 0).size() == 0);
  if (fuses()) CHECK(ig::arange(1LL << 40)(-1).item<std::int64_t>() == (1LL << 40) - 1);
  CHECK_SAME(ig::linspace(0, 1, 5), array({0.0, 0.25, 0.5, 0.75, 1.0}));
  CHECK_SAME(ig::linspace(0, 1, 2, {.dtype = ig::float32, .endpoint = false}), array({0.f, 0.5f}));
  CHECK(ig::arange(2, 3, HUGE_VAL).to_vector<double>() == std::vector{2.0});
  CHECK(ig::arange(3, 2, HUGE_VAL).size() == 0);
  CHECK_REFUSED(ig::arange(0, 5, 0), ArgumentError, "step");
  CHECK_REFUSED(ig::arange(300, ig::uint8), TypeError, "299");
}

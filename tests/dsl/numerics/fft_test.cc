// The interpreter's transforms are the sums that define them.
#include "tests/support/devices.h"
#include "tests/support/gpu.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using namespace ingot::fft;
using ig::Array;
using ig::Slice;
using C = std::complex<double>;

DEVICE_TEST("transforms give NumPy's answers") {
  const Array x = ig::array({1, 2, 0, -1});
  const Array half = ig::array({C(2, 0), C(1, -3), C(0, 0)});
  const auto check = [](const Array& got, const Array& want) { CHECK_SAME(got, want, 1e-15); };
  check(fft(x), ig::array({C(2, 0), C(1, -3), C(0, 0), C(1, 3)}));
  check(rfft(x, {.norm = Norm::ortho}), half / 2);
  check(irfft(half), ig::astype(x, ig::float64));
  check(ifft(x, {.n = 2}), ig::array({C(1.5, 0), C(-0.5, 0)}));
  check(hfft(half), ig::array({4.0, -4.0, 0.0, 8.0}));
  check(ihfft(x), ig::conj(half) / 4);
  check(fftfreq(5, {.d = 0.5}), ig::array({0.0, 0.4, 0.8, -0.8, -0.4}));
  check(rfftfreq(4), ig::array({0.0, 0.25, 0.5}));
  check(fftshift(ig::arange(5)), ig::array<std::int64_t>({3, 4, 0, 1, 2}));
  check(ifftshift(ig::arange(5)), ig::array<std::int64_t>({2, 3, 4, 0, 1}));
  check(fft(ig::zeros({0, 3})), ig::zeros({0, 3}, ig::complex128));
  CHECK(rfft(ig::ones(4, ig::float16)).dtype() == ig::complex64);
  CHECK_REFUSED(rfft(half), TypeError, "takes a real array");
  CHECK_REFUSED(irfft(half(Slice{0, 1})), ShapeError, "must be at least 1");
  CHECK_REFUSED(fftn(x, {.s = ig::Shape{2, 2}, .axes = 0}), ShapeError, "differ in number");
}

DEVICE_TEST("any length, precision and alignment agrees with the definition") {
  for (const int n : {1, 2, 7, 30, 64, 101}) {
    for (const ig::DType type : {ig::float32, ig::float64}) {
      CAPTURE(n);
      const double tolerance = type == ig::float32 ? 1e-4 : 1e-12;
      const auto rows = [&] {
        return ig::reshape(sample(3 * n + 1, type, 1)(Slice{1, {}}), {3, n});
      };
      CHECK(difference_from_reference([&] { return rfft(rows()); }, tolerance) == "");
      CHECK(difference_from_reference([&] { return ifft(rfft(rows()), {.n = n}); }, tolerance) ==
            "");
      CHECK(difference_from_reference([&] { return irfft(fft(rows(), {.axis = 0}), {.n = n}); },
                                      tolerance) == "");
    }
  }
}

DEVICE_TEST("a GPU with no library transforms accurately, without the host") {
  if (gpu() == nullptr) return;
  const Retargeted bare([](ig::jit::Target& target) {
    target.library_for = [](ig::jit::Procedure /*procedure*/) { return std::string(); };
  });
  const auto transforms = [](const Array& z) {
    return std::vector{fft(z), ifft(z), rfft(ig::real(z)), irfft(z, {.n = z.shape()[1]})};
  };
  const auto check = [&](const ig::Shape& shape, ig::DType type) {
    INFO(ig::to_string(type), ig::to_string(shape));
    const Array z = sample(shape, type, 1);
    const std::vector<Array> got = transforms(z);
    const std::int64_t transfers = ig::stats().transfers;
    ig::eval(got);
    CHECK(ig::stats().transfers == transfers);
    const ig::Device oracle(z.size() > 1000 ? "cpu" : "reference");
    for (std::size_t k = 0;
         const Array& want : transforms(ig::astype(z.to(oracle), ig::complex128))) {
      CAPTURE(k);
      const Array error =
          ig::linalg::vector_norm(got[k++].to(oracle) - want) / ig::linalg::vector_norm(want);
      CHECK(error.item<double>() < 10 * (type == ig::complex64 ? 0x1p-23 : 0x1p-52));
    }
  };
  check({2, 24}, ig::complex64);
  check({2, 17}, ig::complex128);
  if (is_simulated()) return;
  for (const ig::DType type : {ig::complex64, ig::complex128}) {
    for (const ig::Shape& shape : {ig::Shape{1, 1 << 20}, {3, 30'030}, {500, 1000}, {2, 100'003}})
      check(shape, type);
  }
}

DEVICE_TEST("transforms along several axes invert, and leave their input alone") {
  const Array x = sample({3, 4, 5}, ig::float64, 1);
  const Array spectrum = rfftn(x, {.axes = {2, 0}, .norm = Norm::forward});
  CHECK(spectrum.shape() == ig::Shape{2, 4, 5});
  CHECK_SAME(irfftn(spectrum, {ig::Shape{-1, 3}, {2, 0}, Norm::forward}), x, 1e-13);
  CHECK_SAME(fftn(x, {.s = ig::Shape{6, 2}}), fft(fft(x, {6, 1}), {2, 2}), 1e-13);
  CHECK_SAME(ig::real(ifftn(fftn(x))), x, 1e-13);
  const Array half = sample(33, ig::complex128, 2);
  ig::eval(irfft(half));
  CHECK_SAME(half, sample(33, ig::complex128, 2));
}

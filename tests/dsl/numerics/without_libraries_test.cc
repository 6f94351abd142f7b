// The products and the transforms beside this run with BLAS and FFTW disabled.
#include "tests/support/devices.h"
#include "tests/support/values.h"

TEST_CASE("without LAPACK a factorisation says what it lacks, and works once it has it") {
  const ig::Array x = ig::linalg::det(2 * ig::eye(3));
  CHECK_REFUSED(x.item<double>(), DeviceError, "needs LAPACK");
  CHECK_REFUSED(ig::set_disabled_libraries({"mkl"}), ArgumentError, "'mkl' is none of");
  ig::set_disabled_libraries({"fftw"});
  CHECK(x.item<double>() == 8);
  ig::set_disabled_libraries({"blas", "fftw"});
}

TEST_CASE("a prime length of a million takes no quadratic time") {
  const ig::Array impulse = ig::astype(ig::arange(1'000'003) == 1, ig::float64);
  const ig::Array angles = ig::arange(1'000'003) * (-2 * std::numbers::pi / 1'000'003);
  const ig::Array want = ig::exp(angles * std::complex<double>(0, 1));
  CHECK(ig::max(ig::abs(ig::fft::fft(impulse) - want)).item<double>() < 1e-13);
}

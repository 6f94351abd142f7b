// Which library a plan uses, and what happens when one is absent or fails. These need the stand-in.
#include "dsl/inspect/dump.h"
#include "jit/support/shape.h"
#include "tests/backends/cuda/failing.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

namespace {

std::string plan_of(const char* program, const ig::Shape& shape, ig::DType type = ig::float32) {
  const ig::dsl::Dump dump("cuda");
  const Array x = dump.input(shape, type, ig::jit::row_major_strides(shape));
  ig::eval(ig::Program(program).run({{"x", x}}));
  return dump.render(ig::Stage::plan);
}

/// Collects warnings for as long as it lives.
struct Warnings : std::vector<std::string> {
  Warnings() {
    ig::set_log_callback([this](ig::LogLevel level, std::string_view message) {
      if (level == ig::LogLevel::warning) emplace_back(message);
    });
  }
  ~Warnings() { ig::set_log_callback({}); }
};

}  // namespace

TEST_CASE("a plan names each library, and why a factorisation goes through the host") {
  using doctest::Contains;
  CHECK(plan_of("linalg.det(x)", {1000, 64, 64}).c_str() == Contains("det, by cuSOLVER\n"));
  CHECK(plan_of("linalg.eigvalsh(x)", {1000, 32, 32}).c_str() == Contains("by cuSOLVER\n"));
  CHECK(plan_of("linalg.qr(x)", {1000, 256, 256}).c_str() == Contains("by cuSOLVER\n"));
  CHECK(plan_of("linalg.eigvals(x)", {64, 64}).c_str() == Contains("LAPACK, through the host\n"));
  for (const char* program : {"linalg.qr(x)", "linalg.svd(x)", "linalg.eigh(x)"}) {
    CHECK(plan_of(program, {1000, 33, 33}).c_str() ==
          Contains("through the host, because cuSOLVER would take these small matrices one at a"));
  }
  for (const ig::DType type : {ig::float16, ig::bfloat16, ig::int8, ig::uint8})
    CHECK(plan_of("x @ x", {64, 64}, type).c_str() == Contains("matmul, by cuBLAS\n"));
  CHECK(plan_of("x @ x", {64, 64}, ig::int16).find("cuBLAS") == std::string::npos);
}

TEST_CASE("the first plan that does without a library says so") {
  const ig::DeviceScope scope(ig::Device("cuda"));
  const Warnings warnings;
  ig::set_disabled_libraries({"cublas", "cufft", "cusolver"});
  plan_of("x @ x", {8, 8});
  plan_of("x @ x", {64, 64}, ig::int32);
  plan_of("linalg.qr(x)", {1000, 4, 4});
  CHECK(warnings.empty());
  for (const int side : {40, 41}) {
    for (const char* program : {"x @ x", "fft.rfft(x)", "linalg.det(x)"})
      CHECK(plan_of(program, {side, side}).find("by cu") == std::string::npos);
  }
  CHECK(ig::linalg::det(2 * ig::eye(3)).item<double>() == 8);
  ig::set_disabled_libraries({});
  REQUIRE(warnings.size() == 3);
  CHECK(warnings[0].starts_with("cuBLAS disabled, so large matrix products run as generated"));
  CHECK(warnings[1].starts_with("cuFFT disabled"));
  CHECK(warnings[2] == "cuSOLVER disabled, so factorisations go through the host");
}

TEST_CASE("a factorisation works in the pool's memory, and gives it back after a failure") {
  const ig::Device gpu("cuda");
  const ig::DeviceScope scope(ig::share_device(gpu, ig::native_handles(gpu)));
  const Array x = sample({16, 16}, ig::float64, 1);
  const Array values = ig::linalg::svdvals(x);
  {
    const Failing failing("cusolverDnCreate=2");
    CHECK_REFUSED(ig::eval(values), MemoryError, "cuSOLVER found no memory");
  }
  const std::size_t before = ig::memory_report().live_bytes;
  CHECK_REFUSED(ig::eval(ig::linalg::cholesky(x)), LinAlgError, "not positive definite");
  CHECK(ig::memory_report().live_bytes == before);
  CHECK(ig::memory_report().cached_bytes > 2 * x.bytes());
  CHECK_SAME(values, ig::linalg::svdvals(x.to(ig::Device("cpu"))), 1e-12);
}

TEST_CASE("LAPACK takes over from an iteration that does not converge") {
  const ig::DeviceScope scope(ig::Device("cuda"));
  const Array x = sample({2, 4, 4}, ig::float64, 1);
  const Warnings warnings;
  const Failing failing("convergence=5");
  CHECK_SAME(ig::linalg::eigh(x).eigenvectors,
             ig::linalg::eigh(x.to(ig::Device("cpu"))).eigenvectors);
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].starts_with("eigh: cuSOLVER did not converge"));
}

TEST_CASE("cuSPARSE takes a matrix with uneven rows, and never sees an index out of range") {
  const ig::DeviceScope scope(ig::Device("cuda"));
  const Array rows = ig::arange(40)(ig::Slice{}, ig::newaxis);
  const Array even = ig::astype(ig::arange(600) % 40 == rows, ig::float32);
  const ig::sparse::Csr uneven = ig::sparse::from_dense(ig::select(rows == 7, 1, even));
  const Array x = ig::ones(600, ig::float32);
  const Array wanted = ig::astype(ig::select(ig::ravel(rows) == 7, 600, 15), ig::float32);
  {
    const Failing failing("cusparseSpMV=2");
    CHECK_SAME(ig::sparse::matmul(ig::sparse::from_dense(even), x), ig::full(40, 15, ig::float32));
    CHECK_REFUSED(ig::eval(ig::sparse::matmul(uneven, x)), MemoryError, "cuSPARSE found no memory");
    const Warnings warnings;
    ig::set_disabled_libraries({"cusparse"});
    CHECK_SAME(ig::sparse::matmul(uneven, x), wanted);
    ig::set_disabled_libraries({});
    REQUIRE(warnings.size() == 1);
    CHECK(warnings[0].starts_with("cuSPARSE disabled"));
  }
  CHECK_SAME(ig::sparse::matmul(uneven, x), wanted);

  std::vector<Array> parts = uneven.parts();
  parts[1] = parts[1] * 1000 - 5000;
  parts[2] = ig::flip(parts[2]) * 3 - 100;
  CHECK(ig::sum(ig::sparse::matmul(ig::sparse::Csr(parts), x)).item<float>() == 600 + 39 * 15);
}

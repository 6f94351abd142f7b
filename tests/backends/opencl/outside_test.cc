// The back end among others: the application's buffers, DLPack, CLBlast and LAPACK.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "dsl/memory/dlpack_abi.h"
#include "tests/support/devices.h"
#include "tests/support/values.h"

using namespace ingot::testing;
using ig::Array;

DEVICE_TEST("buffers that the host may not read or write are copied through others") {
  auto* const context = static_cast<cl_context>(ig::native_handles(ig::default_device()).context);
  for (const cl_mem_flags flags :
       {CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY}) {
    int given = 0;
    ig::set_allocator(ig::Allocator{
        [&](std::size_t bytes) {
          ++given;
          return clCreateBuffer(context, flags, bytes, nullptr, nullptr);
        },
        [](void* memory, std::size_t) { clReleaseMemObject(static_cast<cl_mem>(memory)); }});
    CHECK(ig::array({1, 2, 3})(ig::Slice{1, {}}).to_vector<int>() == std::vector{2, 3});
    CHECK(given > 0);
    ig::set_allocator(std::nullopt);
  }
}

DEVICE_TEST("DLPack gets a cl_mem and an offset") {
  auto* const managed = ig::to_dlpack(ig::array({1, 2, 3})(2));
  CHECK(managed->dl_tensor.device.device_type == kDLOpenCL);
  CHECK(managed->dl_tensor.byte_offset == 8);
  managed->deleter(managed);
}

// CLBlast takes another path for matrices this large. Their sums are exact.
DEVICE_TEST("large products heed offsets and steps") {
  constexpr int side = 1024;
  const Array a = ig::astype(sample({side, side}, ig::int8, 1) % 4, ig::float32);
  const Array b = ig::astype(sample({2, side, side}, ig::int8, 2) % 4, ig::float32);
  ig::eval(a, b);
  const auto check = [](const Array& left, const Array& right,
                        const std::vector<std::string>& disabled) {
    const ig::Device cpu("cpu");
    ig::set_disabled_libraries(disabled);
    const Array got = ig::matmul(left, right).to(cpu);
    ig::eval(got);
    ig::set_disabled_libraries({});
    CHECK(ig::all(got == ig::matmul(left.to(cpu), right.to(cpu))).item<bool>());
  };
  check(b(0), a, {});
  // A processor's products go to BLAS if they can.
  check(a, b(1), {"blas"});
  check(b, a, {"blas"});
  check(b, b, {"blas"});
}

DEVICE_TEST("a matrix whose workspace LAPACK cannot count is refused before it is copied") {
  const auto square = [](int side) { return ig::broadcast_to(ig::array({1.F}), {side, side}); };
  CHECK_REFUSED(ig::eval(ig::linalg::svd(square(23170)).s), ShapeError, "32-bit integers");
  CHECK_REFUSED(ig::eval(ig::linalg::eigh(square(32767)).eigenvalues), ShapeError,
                "32-bit integers");
}

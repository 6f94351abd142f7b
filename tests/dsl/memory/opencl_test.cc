// Buffers that the application makes with OpenCL itself.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>

#include "tests/dsl/memory/helpers.h"

using namespace ingot::testing;
using ig::Array;

namespace {

using Buffer = std::unique_ptr<std::remove_pointer_t<cl_mem>, decltype(&clReleaseMemObject)>;

Buffer make_buffer(void* context, Ints values, cl_mem_flags flags = CL_MEM_READ_WRITE) {
  return {clCreateBuffer(static_cast<cl_context>(context), flags | CL_MEM_COPY_HOST_PTR,
                         4 * values.size(), values.data(), nullptr),
          clReleaseMemObject};
}

Array borrowed(const Buffer& buffer, int size) {
  return ig::borrow({.handle = buffer.get(), .dtype = ig::int32}, size, ig::row_major,
                    {.device = ig::default_device()});
}

}  // namespace

DEVICE_TEST("a cl_mem is read and written, and a sub-buffer aliases its parent") {
  const ig::NativeHandles handles = ig::native_handles(ig::default_device());
  const Buffer whole = make_buffer(handles.context, counting(600));
  const cl_buffer_region region = {1024, 1376};
  const Buffer part(
      clCreateSubBuffer(whole.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr),
      clReleaseMemObject);
  const Array pending = borrowed(part, 2) + 0;
  ig::eval_into(borrowed(whole, 600), -borrowed(whole, 600));
  CHECK(ints(pending) == Ints{256, 257});
  int last = 0;
  clEnqueueReadBuffer(static_cast<cl_command_queue>(handles.queue), whole.get(), CL_TRUE, 2396, 4,
                      &last, 0, nullptr, nullptr);
  CHECK(last == -599);
}

DEVICE_TEST("a cl_mem that does not fit is refused") {
  const ig::Device device = ig::default_device();
  auto* const context = static_cast<cl_context>(ig::native_handles(device).context);
  CHECK_REFUSED(borrowed(make_buffer(context, counting(4)), 5), ArgumentError,
                "bytes 0 to 20, but the cl_mem has 16");
  CHECK_REFUSED(ig::eval_into(borrowed(make_buffer(context, {1}, CL_MEM_READ_ONLY), 1), 0),
                ArgumentError, "read-only");
  CHECK_REFUSED(borrowed(make_buffer(context, {1}, CL_MEM_WRITE_ONLY), 1), ArgumentError,
                "kernels can read");

  cl_device_id hardware = nullptr;
  clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), static_cast<void*>(&hardware),
                   nullptr);
  cl_context another = clCreateContext(nullptr, 1, &hardware, nullptr, nullptr, nullptr);
  CHECK_REFUSED(borrowed(make_buffer(another, {1}), 1), DeviceError, "another context");
  clReleaseContext(another);

  int host = 0;
  CHECK_REFUSED(ig::borrow(&host, 1, ig::row_major, {.device = device}), DeviceError, "RawMemory");
  CHECK_REFUSED(ig::ReadAccess<int>(numbers(1)).data(), DeviceError, "use memory()");
}

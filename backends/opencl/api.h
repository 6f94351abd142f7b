// The OpenCL 1.2 calls that Ingot makes, found in the ICD loader at run time.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

// clang-format off
#define INGOT_OPENCL_CALLS(CALL)                                                               \
  CALL(clGetPlatformIDs) CALL(clGetPlatformInfo) CALL(clGetDeviceIDs) CALL(clGetDeviceInfo)    \
  CALL(clCreateContext) CALL(clReleaseContext)                                                 \
  CALL(clCreateCommandQueue) CALL(clReleaseCommandQueue) CALL(clFlush) CALL(clFinish)          \
  CALL(clWaitForEvents) CALL(clReleaseEvent)                                                   \
  CALL(clCreateBuffer) CALL(clReleaseMemObject) CALL(clEnqueueMigrateMemObjects)               \
  CALL(clEnqueueMapBuffer) CALL(clEnqueueReadBuffer) CALL(clEnqueueWriteBuffer)                \
  CALL(clEnqueueUnmapMemObject) CALL(clEnqueueCopyBuffer) CALL(clGetMemObjectInfo)             \
  CALL(clCreateProgramWithSource) CALL(clBuildProgram) CALL(clGetProgramBuildInfo)             \
  CALL(clReleaseProgram)                                                                       \
  CALL(clCreateProgramWithBinary) CALL(clGetProgramInfo) CALL(clGetCommandQueueInfo)           \
  CALL(clRetainContext) CALL(clRetainCommandQueue)                                             \
  CALL(clCreateKernel) CALL(clGetKernelWorkGroupInfo) CALL(clSetKernelArg)                     \
  CALL(clEnqueueNDRangeKernel) CALL(clReleaseKernel)
// clang-format on

namespace ingot::opencl {

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define INGOT_MEMBER(name) decltype(&::name) name;
  INGOT_OPENCL_CALLS(INGOT_MEMBER)
#undef INGOT_MEMBER
};

/// Throws a `DeviceError` that says what to install if there is no loader, or that this is a forked
/// child.
const Api& api();
/// False in a child that was forked after its parent used OpenCL: it lacks the driver's threads.
bool is_usable();

constexpr bool is_out_of_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
         status == CL_OUT_OF_HOST_MEMORY;
}

/// Throws unless `status` is success. `action` completes "OpenCL could not ...".
void check(cl_int status, std::string_view action);

struct Release {
  void operator()(cl_context context) const { release(&Api::clReleaseContext, context); }
  void operator()(cl_command_queue queue) const { release(&Api::clReleaseCommandQueue, queue); }
  void operator()(cl_event event) const { release(&Api::clReleaseEvent, event); }
  void operator()(cl_mem memory) const { release(&Api::clReleaseMemObject, memory); }
  void operator()(cl_program program) const { release(&Api::clReleaseProgram, program); }
  void operator()(cl_kernel kernel) const { release(&Api::clReleaseKernel, kernel); }

 private:
  static void release(auto call, auto handle) {
    if (is_usable()) (api().*call)(handle);
  }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Makes a call that returns a new object and takes its status last.
template <class Handle, class... Parameters>
Owned<Handle> create(std::string_view action, Handle (*call)(Parameters...), auto... arguments) {
  cl_int status = CL_SUCCESS;
  Owned<Handle> created(call(arguments..., &status));
  check(status, action);
  return created;
}

/// Makes a call of the `clGet...Info` kind whose answer is a string.
std::string query_text(auto call, auto... arguments) {
  std::size_t size = 0;
  check(call(arguments..., 0, nullptr, &size), "answer a query");
  std::string text(size, '\0');
  check(call(arguments..., size, text.data(), nullptr), "answer a query");
  return text.erase(text.find_last_not_of(std::string_view("\0 \n", 3)) + 1);
}

}  // namespace ingot::opencl

#include "backends/opencl/api.h"

#include "backends/shared_library.h"
#include "jit/support/fail.h"
#include "runtime/support/fork.h"

namespace ingot::opencl {
namespace {

Api load() {
  const backends::SharedLibrary loader(
      "the OpenCL loader", {"libOpenCL.so.1", "libOpenCL.so"},
      "install it (Debian: ocl-icd-libopencl1) and an OpenCL driver for your device");
  Api calls = {};
#define INGOT_BIND(name) loader.bind(calls.name, #name);
  INGOT_OPENCL_CALLS(INGOT_BIND)
#undef INGOT_BIND
  return calls;
}

std::string_view meaning_of(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE: return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE: return "the driver has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "the device is out of memory";
    case CL_OUT_OF_RESOURCES: return "the device is out of resources, or has faulted";
    case CL_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: return "earlier work failed";
    default: return "the driver refused";
  }
}

}  // namespace

bool is_usable() {
  static const int loaded_at = runtime::fork_depth();
  return loaded_at == runtime::fork_depth();
}

const Api& api() {
  static const Api calls = load();
  if (!is_usable())
    throw DeviceError(
        "OpenCL cannot be used in a child that was forked after its parent had used it");
  return calls;
}

void check(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) return;
  const std::string message =
      fmt::format("OpenCL could not {}: {} (error {})", action, meaning_of(status), status);
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) {
    throw MemoryError(message);
  }
  throw DeviceError(message);
}

}  // namespace ingot::opencl

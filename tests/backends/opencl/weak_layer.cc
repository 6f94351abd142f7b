// A layer for the ICD loader that makes PoCL's "basic" device a weak one: no float64, no 64-bit
// atomics, small groups and little memory. It also fails calls on demand.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

namespace {

const cl_icd_dispatch* driver;
cl_icd_dispatch layer;
std::string failing;

cl_int answer(const void* value, std::size_t bytes, void* out, std::size_t* size) {
  if (out != nullptr) std::memcpy(out, value, bytes);
  if (size != nullptr) *size = bytes;
  return CL_SUCCESS;
}

cl_int device_info(cl_device_id device, cl_device_info what, std::size_t room, void* out,
                   std::size_t* size) {
  char name[256] = {};
  driver->clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, nullptr);
  const auto number = [&](cl_ulong value) { return answer(&value, sizeof value, out, size); };
  switch (std::string_view(name).starts_with("basic") ? what : 0) {
    case CL_DEVICE_EXTENSIONS: return answer("cl_khr_fp64x", 13, out, size);
    case CL_DEVICE_PROFILE:
      return std::getenv("INGOT_TEST_EMBEDDED") != nullptr
                 ? answer("EMBEDDED_PROFILE", 17, out, size)
                 : answer("FULL_PROFILE", 13, out, size);
    case CL_DEVICE_TYPE: return number(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_SINGLE_FP_CONFIG: return number(CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return number(24);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return number(8 << 20);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return number(4 << 20);
    default: return driver->clGetDeviceInfo(device, what, room, out, size);
  }
}

cl_int build(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
             void (*notify)(cl_program, void*), void* data) {
  if (failing == "compile") options = "-Dlane=lane=missing_name,other";
  return driver->clBuildProgram(program, count, devices, options, notify, data);
}

cl_int group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what,
                  std::size_t room, void* out, std::size_t* size) {
  constexpr std::size_t limit = 8;
  if (failing == "group") return answer(&limit, sizeof limit, out, size);
  return driver->clGetKernelWorkGroupInfo(kernel, device, what, room, out, size);
}

cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem* memory,
               cl_mem_migration_flags flags, cl_uint waits, const cl_event* after, cl_event* done) {
  if (failing == "first use") return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return driver->clEnqueueMigrateMemObjects(queue, count, memory, flags, waits, after, done);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void set_failure(const char* what) { failing = what; }

[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name, std::size_t /*room*/,
                                                     void* param_value,
                                                     std::size_t* param_value_size_ret) {
  constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  return answer(&version, sizeof version, param_value, param_value_size_ret);
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint /*entries*/,
                                                  const cl_icd_dispatch* target_dispatch,
                                                  cl_uint* num_entries_ret,
                                                  const cl_icd_dispatch** layer_dispatch_ret) {
  driver = target_dispatch;
  layer.clGetDeviceInfo = device_info;
  layer.clBuildProgram = build;
  layer.clGetKernelWorkGroupInfo = group_info;
  layer.clEnqueueMigrateMemObjects = migrate;
  *num_entries_ret = sizeof layer / sizeof(void*);
  *layer_dispatch_ret = &layer;
  return CL_SUCCESS;
}

#include "backends/opencl/hardware.h"

#include <algorithm>
#include <bit>

#include "backends/c_family/printer.h"
#include "backends/math/inline.h"
#include "backends/opencl/libraries.h"
#include "jit/kernel/value.h"
#include "jit/support/fail.h"

namespace ingot::opencl {
namespace {

/// CL_PLATFORM_NOT_FOUND_KHR, with which the loader says that no driver is installed.
constexpr cl_int no_platform = -1001;
/// Room for the alignment of local arrays, and for what a driver keeps there itself.
constexpr std::int64_t local_slack = 512;
/// The local memory with which a sort can be generated.
constexpr std::int64_t least_local_bytes = 4096;

template <class T>
T query(cl_device_id device, cl_device_info what) {
  T value = {};
  check(api().clGetDeviceInfo(device, what, sizeof value, &value, nullptr), "describe a device");
  return value;
}

std::int64_t largest_group(cl_device_id id) {
  std::vector<std::size_t> sizes(query<cl_uint>(id, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
  check(api().clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes.size() * sizeof sizes[0],
                              sizes.data(), nullptr),
        "describe a device");
  return std::bit_floor(std::min(query<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE), sizes[0]));
}

bool has_word(const std::string& words, std::string_view word) {
  return (" " + words + " ").find(fmt::format(" {} ", word)) != std::string::npos;
}

std::string find_obstacle(cl_device_id id, const std::string& extensions) {
  if (query<cl_bool>(id, CL_DEVICE_AVAILABLE) == 0) return "its driver says it is not available";
  if (query<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE) == 0) return "its driver has no compiler";
  if (query<cl_bool>(id, CL_DEVICE_ENDIAN_LITTLE) == 0) return "it is big-endian";
  if (query_text(api().clGetDeviceInfo, id, CL_DEVICE_PROFILE) == "EMBEDDED_PROFILE" &&
      !has_word(extensions, "cles_khr_int64"))
    return "it has no 64-bit integers";
  const std::string language = query_text(api().clGetDeviceInfo, id, CL_DEVICE_OPENCL_C_VERSION);
  if (language < "OpenCL C 1.2") return "it has only " + language + "; install a driver for 1.2";
  return "";
}

Hardware describe(cl_platform_id platform, cl_device_id id) {
  const auto text = [&](cl_device_info what) {
    return query_text(api().clGetDeviceInfo, id, what);
  };
  const auto size = [&](cl_device_info what) {
    return static_cast<std::int64_t>(query<cl_ulong>(id, what));
  };
  const std::string extensions = text(CL_DEVICE_EXTENSIONS);
  const auto floats = query<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG);
  return {.platform = platform,
          .id = id,
          .model = fmt::format("{} ({})", text(CL_DEVICE_NAME),
                               query_text(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME)),
          .is_gpu = (query<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
          .obstacle = find_obstacle(id, extensions),
          .compute_units = query<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS),
          .group_size = largest_group(id),
          .local_bytes = size(CL_DEVICE_LOCAL_MEM_SIZE),
          .parameter_bytes =
              static_cast<std::int64_t>(query<std::size_t>(id, CL_DEVICE_MAX_PARAMETER_SIZE)),
          .memory_bytes = size(CL_DEVICE_GLOBAL_MEM_SIZE),
          .allocation_bytes = size(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
          .address_bits = static_cast<int>(query<cl_uint>(id, CL_DEVICE_ADDRESS_BITS)),
          .float64 = has_word(extensions, "cl_khr_fp64"),
          .atomics64 = has_word(extensions, "cl_khr_int64_base_atomics"),
          .subnormals = (floats & CL_FP_DENORM) != 0,
          .exact_division = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0};
}

/// tanh rounds to 1 from 19.1 on in either type. PoCL's stays an ulp short, even at infinity.
jit::Value expand_math(jit::Op op, const jit::Values& operands) {
  if (op != jit::Op::tanh) return {};
  const jit::Value x = operands[0];
  return select(abs(x) > 20, apply(jit::Op::copysign, like(x, 1), x), apply(op, x));
}

jit::Value expand_for_processor(jit::Op op, const jit::Values& operands) {
  const jit::Value inlined = math::expand_math(op, operands);
  return inlined ? inlined : expand_math(op, operands);
}

std::vector<cl_platform_id> platforms() {
  cl_uint count = 0;
  const cl_int status = api().clGetPlatformIDs(0, nullptr, &count);
  if (status != no_platform) check(status, "list its platforms");
  std::vector<cl_platform_id> all(count);
  if (count > 0) check(api().clGetPlatformIDs(count, all.data(), nullptr), "list its platforms");
  return all;
}

/// A platform that fails has no devices, so one broken driver does not hide the others.
std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  const cl_device_type kinds = CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR;
  cl_uint count = 0;
  if (api().clGetDeviceIDs(platform, kinds, 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_device_id> all(count);
  if (api().clGetDeviceIDs(platform, kinds, count, all.data(), nullptr) != CL_SUCCESS) return {};
  return all;
}

std::vector<Hardware> find_hardware() {
  std::vector<Hardware> all;
  for (cl_platform_id platform : platforms()) {
    for (cl_device_id id : devices_of(platform)) {
      try {
        all.push_back(describe(platform, id));
      } catch (const Error& error) {
        all.push_back({.model = "a device", .is_gpu = false, .obstacle = error.what()});
      }
    }
  }
  if (all.empty()) {
    throw DeviceError(
        "no OpenCL driver offers a device; install your GPU vendor's driver, or PoCL (Debian: "
        "pocl-opencl-icd) to run on the CPU");
  }
  std::ranges::stable_partition(all, &Hardware::is_gpu);
  return all;
}

}  // namespace

jit::Target Hardware::target() const {
  // A processor's driver vectorises a plain loop of plain arithmetic, but neither a group's strided
  // loops nor calls of its own math functions.
  const std::int64_t lanes = is_gpu ? std::min<std::int64_t>(group_size, 256) : 1;
  const std::int64_t usable = std::min<std::int64_t>(local_bytes, 48 << 10);
  return {
      .name = "opencl",
      .group_size = static_cast<int>(lanes),
      .parallelism = 4 * compute_units,
      .most_groups = address_bits < 64 ? INT32_MAX / lanes : INT32_MAX,
      .scratch_bytes = std::max<std::int64_t>(usable - c_family::exchange_bytes - local_slack, 0),
      .most_parameters = static_cast<int>(std::min<std::int64_t>(parameter_bytes / 8, 256)),
      .float64 = float64,
      .half_conversions = true,
      .expand_math = is_gpu ? expand_math : expand_for_processor,
      .library_for = is_gpu && usable >= least_local_bytes ? library_for : library_on_host};
}

std::string Hardware::description() const {
  if (!obstacle.empty()) return fmt::format("{} cannot be used: {}", model, obstacle);
  return fmt::format("{}, {} compute units, {}float64, {}64-bit atomics{}{}", model, compute_units,
                     float64 ? "" : "no ", atomics64 ? "" : "no ",
                     subnormals ? "" : ", flushes float32 subnormals",
                     exact_division ? "" : ", inexact float32 divide and sqrt");
}

const std::vector<Hardware>& all_hardware() {
  static const auto* const all = new std::vector(find_hardware());
  return *all;
}

}  // namespace ingot::opencl

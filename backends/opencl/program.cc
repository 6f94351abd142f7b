#include "backends/opencl/program.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "backends/c_family/printer.h"
#include "backends/compile_failure.h"
#include "jit/support/fail.h"

namespace ingot::opencl {
namespace {

class Program final : public runtime::CompiledKernel {
 public:
  Program(const jit::Kernel& kernel, Owned<cl_kernel> entry, cl_command_queue queue)
      : buffers_(kernel.buffers),
        parameters_(kernel.parameters),
        lanes_(kernel.lanes),
        entry_(std::move(entry)),
        queue_(queue) {}

  void launch(const runtime::LaunchArguments& arguments) const override {
    if (arguments.groups == 0) return;
    // Arguments are state of the kernel object until it is enqueued.
    const std::scoped_lock lock(mutex_);
    cl_uint position = 0;
    const auto pass = [&](const void* value, std::size_t bytes) {
      check(api().clSetKernelArg(entry_.get(), position++, bytes, value), "pass an argument");
    };
    for (std::size_t k = 0; const runtime::BufferArgument& buffer : arguments.buffers) {
      const cl_long offset = buffer.byte_offset / static_cast<int>(itemsize(buffers_[k++].type));
      pass(&buffer.memory, sizeof buffer.memory);
      pass(&offset, sizeof offset);
    }
    for (std::size_t k = 0; const std::uint64_t& word : arguments.parameters) {
      pass(&word, itemsize(parameters_[k++]));
    }
    const std::size_t work_items = arguments.groups * lanes_;
    check(api().clEnqueueNDRangeKernel(queue_, entry_.get(), 1, nullptr, &work_items, &lanes_, 0,
                                       nullptr, nullptr),
          "launch a kernel");
    check(api().clFlush(queue_), "launch a kernel");
  }

 private:
  std::vector<jit::BufferInfo> buffers_;
  std::vector<DType> parameters_;
  std::size_t lanes_;
  Owned<cl_kernel> entry_;
  cl_command_queue queue_;
  mutable std::mutex mutex_;
};

void require_atomics(const jit::Kernel& kernel, std::string_view device, const Hardware& hardware) {
  for (const jit::Instruction& value : kernel.values) {
    if (value.code != jit::Code::accumulate || hardware.atomics64) continue;
    const DType type = kernel.buffers[value.target].type;
    if (itemsize(type) < 8) continue;
    fail<DeviceError>(
        "{} has no 64-bit atomics (cl_khr_int64_base_atomics), which accumulating into {} needs; "
        "use a 32-bit type, or another device",
        device, to_string(type));
  }
}

cl_int build(cl_program program, const Hardware& hardware) {
  // Some drivers print their warnings, hence -w.
  const std::string options =
      fmt::format("-cl-std=CL1.2 -w{}",
                  hardware.exact_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
  return api().clBuildProgram(program, 1, &hardware.id, options.c_str(), nullptr, nullptr);
}

/// Empty if the driver has none to give. The application's context may have other devices too.
std::string binary_of(cl_program program) {
  std::array<std::size_t, 64> sizes = {};
  std::array<char*, 64> places = {};
  std::size_t written = 0;
  if (api().clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes.data(),
                             &written) != CL_SUCCESS)
    return {};
  auto* const built = std::ranges::max_element(sizes);
  std::string binary(*built, '\0');
  places[built - sizes.begin()] = binary.data();
  return api().clGetProgramInfo(program, CL_PROGRAM_BINARIES, written,
                                static_cast<void*>(places.data()), nullptr) == CL_SUCCESS
             ? binary
             : "";
}

std::shared_ptr<runtime::CompiledKernel> entry_of(cl_program program, const jit::Kernel& kernel,
                                                  const Destination& where) {
  Owned<cl_kernel> entry =
      create("create a kernel", api().clCreateKernel, program, name_of(kernel).c_str());
  std::size_t limit = 0;
  check(api().clGetKernelWorkGroupInfo(entry.get(), where.hardware.id, CL_KERNEL_WORK_GROUP_SIZE,
                                       sizeof limit, &limit, nullptr),
        "describe a kernel");
  if (std::cmp_less(limit, kernel.lanes)) {
    fail<DeviceError>(
        "{} can run this kernel in work-groups of at most {}, and it needs {}; split the "
        "expression with eval, or use another device",
        where.device, limit, kernel.lanes);
  }
  return std::make_shared<Program>(kernel, std::move(entry), where.queue);
}

}  // namespace

std::shared_ptr<runtime::CompiledKernel> compile(const jit::Kernel& kernel,
                                                 const Destination& where, std::string* image) {
  require_atomics(kernel, where.device, where.hardware);
  const std::string source = c_family::print(kernel, c_family::opencl);
  const char* text = source.c_str();
  const Owned<cl_program> program =
      create("create a program", api().clCreateProgramWithSource, where.context, 1, &text, nullptr);
  const cl_int status = build(program.get(), where.hardware);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    backends::fail_to_compile(fmt::format("the compiler of {}", where.device),
                              query_text(api().clGetProgramBuildInfo, program.get(),
                                         where.hardware.id, CL_PROGRAM_BUILD_LOG),
                              source, ".cl");
  }
  check(status, "compile a kernel");
  if (image != nullptr) *image = binary_of(program.get());
  return entry_of(program.get(), kernel, where);
}

std::shared_ptr<runtime::CompiledKernel> load(const jit::Kernel& kernel, const Destination& where,
                                              const std::string& image) {
  const std::size_t size = image.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(image.data());
  const Owned<cl_program> program =
      create("load a kernel", api().clCreateProgramWithBinary, where.context, 1, &where.hardware.id,
             &size, &bytes, nullptr);
  check(build(program.get(), where.hardware), "load a kernel");
  return entry_of(program.get(), kernel, where);
}

}  // namespace ingot::opencl

#include "backends/cuda/backend.h"

#include <map>
#include <mutex>

#include "backends/c_family/printer.h"
#include "backends/cuda/device.h"
#include "jit/support/fail.h"
#include "runtime/support/environment.h"

namespace ingot::cuda {
namespace {

/// `ingot dump` shows the code for a GPU like this one, so that it needs none.
constexpr int shown_architecture = 90;
constexpr int shown_multiprocessors = 132;

const Nvrtc& compiler_for_driver() {
  const int major = driver_version() / 1000;
  static const auto* const compiler = new Nvrtc(Nvrtc::files(major));
  if (compiler->major() > major) {
    fail<DeviceError>(
        "{} is too new for this driver, which supports CUDA {}; update the driver, or install "
        "NVRTC {}",
        compiler->name(), major, major);
  }
  return *compiler;
}

/// "cuda" is "cuda:0".
runtime::Device& open(std::string_view variant) {
  const int count = device_count();
  const int ordinal = variant.empty() ? 0 : runtime::whole_number<int>(variant).value_or(-1);
  if (ordinal < 0 || ordinal >= count) {
    fail<DeviceError>("there is no device 'cuda:{}'; this machine has {}, numbered from 0",
                      variant.empty() ? "0" : variant, count);
  }

  static constinit std::mutex mutex;
  static auto* const opened = new std::map<int, Gpu>;
  const std::scoped_lock lock(mutex);
  if (const auto found = opened->find(ordinal); found != opened->end()) return found->second;
  return opened->try_emplace(ordinal, properties_of(ordinal), compiler_for_driver()).first->second;
}

/// Creates no context, which would take hundreds of megabytes on each GPU.
DeviceInfo describe(int ordinal) {
  const Properties gpu = properties_of(ordinal);
  try {
    const Nvrtc& compiler = compiler_for_driver();
    const bool native = compiler.output_for(gpu.architecture).format == Output::Format::cubin;
    const int version = driver_version();
    return {gpu.name, true,
            fmt::format("{}, sm_{}, {} multiprocessors, float64, driver for CUDA {}.{}, {}{}, {}",
                        gpu.model, gpu.architecture, gpu.multiprocessors, version / 1000,
                        version % 1000 / 10, compiler.name(), native ? "" : " through PTX",
                        library_status()),
            gpu.memory_bytes};
  } catch (const DeviceError& error) {
    return {gpu.name, false, fmt::format("{}: {}", gpu.model, error.what()), gpu.memory_bytes};
  }
}

std::vector<DeviceInfo> list() {
  try {
    std::vector<DeviceInfo> all(device_count());
    if (all.empty()) return {{"cuda", false, "the NVIDIA driver finds no GPU"}};
    for (int ordinal = 0; DeviceInfo& device : all) device = describe(ordinal++);
    return all;
  } catch (const Error& error) {
    return {{"cuda", false, error.what()}};
  }
}

std::string source(const jit::Kernel& kernel) { return c_family::print(kernel, c_family::cuda); }

std::string assembly(const jit::Kernel& kernel) {
  const Nvrtc compiler(Nvrtc::files());
  const Output ptx = {Output::Format::ptx, compiler.output_for(shown_architecture).architecture};
  return fmt::format("// {}\n{}", kernel.summary, compiler.compile(source(kernel), ptx));
}

constexpr runtime::CodeGenerator generator = {
    .name = "cuda",
    .target = [] { return target_for(shown_multiprocessors, shown_architecture); },
    .source = source,
    .assembly = assembly};

}  // namespace

constinit const runtime::Backend backend = {"cuda", list, open, &generator};

}  // namespace ingot::cuda

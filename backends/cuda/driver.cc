#include "backends/cuda/driver.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

#include "backends/shared_library.h"
#include "jit/support/fail.h"

namespace ingot::cuda {
namespace {

/// Why the driver may no longer be called, or null.
constinit std::atomic<const char*> closed = nullptr;

/// Errors after which every call in the process fails: faults in hardware or in a kernel.
constexpr std::array sticky_errors = {214, 226, 700, 702, 710, 714, 715,
                                      716, 717, 718, 719, 721, 810, 911};

std::string describe(const Driver& api, Result result) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (api.error_name(result, &name) != Result::success ||
      api.error_text(result, &text) != Result::success) {
    return fmt::format("CUDA error {}", static_cast<int>(result));
  }
  return fmt::format("{} ({})", text, name);
}

Driver load() {
  const backends::SharedLibrary library("the NVIDIA driver", {"libcuda.so.1"},
                                        "CUDA needs an NVIDIA GPU and its driver installed");
  Driver api{};
#define INGOT_ROW(name, symbol, ...) library.bind(api.name, #symbol);
  INGOT_DRIVER_FUNCTIONS(INGOT_ROW)
#undef INGOT_ROW
#define INGOT_ROW(name, symbol, ...) library.bind_if_present(api.name, #symbol);
  INGOT_NEWER_DRIVER_FUNCTIONS(INGOT_ROW)
#undef INGOT_ROW

  const Result result = api.initialize(0);
  if (result == Result::stub_library) {
    fail<DeviceError>(
        "libcuda.so.1 is the CUDA toolkit's stub, not a driver; take its 'stubs' folder off the "
        "library path, and install the NVIDIA driver");
  }
  if (result == Result::no_device) {
    fail<DeviceError>("the NVIDIA driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  if (result != Result::success) {
    fail<DeviceError>("the NVIDIA driver did not start: {}", describe(api, result));
  }

  // Exit handlers run in reverse, so this one precedes those that the driver has just registered.
  std::atexit([] { closed = "CUDA cannot be used while the process exits"; });
  pthread_atfork(nullptr, nullptr, [] {
    closed = "CUDA cannot be used in a child that was forked after its parent had used it";
  });
  return api;
}

}  // namespace

const Driver& driver() {
  if (const char* reason = closed.load()) throw DeviceError(reason);
  static const Driver api = load();
  return api;
}

void check(Result result, std::string_view device, std::string_view action) {
  if (result == Result::success) return;
  const std::string reason = describe(driver(), result);
  if (result == Result::out_of_memory) {
    fail<MemoryError>("{}: could not {}: {}", device, action, reason);
  }
  if (std::ranges::count(sticky_errors, static_cast<int>(result)) > 0) {
    fail<DeviceError>(
        "{}: earlier work on the GPU failed: {}. The arrays on it are lost, and CUDA cannot "
        "recover until the process restarts",
        device, reason);
  }
  const bool outdated = result == Result::unsupported_ptx_version;
  fail<DeviceError>("{}: could not {}: {}{}", device, action, reason,
                    outdated ? "; update the driver, or use an NVRTC no newer than it" : "");
}

int driver_version() {
  int version = 0;
  check(driver().version(&version), "cuda", "read the driver's version");
  return version;
}

int device_count() {
  int count = 0;
  check(driver().device_count(&count), "cuda", "count the devices");
  return count;
}

Properties properties_of(int ordinal) {
  const Driver& api = driver();
  Properties gpu = {.ordinal = ordinal, .name = fmt::format("cuda:{}", ordinal)};
  const auto query = [&](Result result) { check(result, gpu.name, "read its properties"); };
  const auto attribute = [&](Attribute which) {
    int value = 0;
    query(api.device_attribute(&value, which, gpu.handle));
    return value;
  };
  query(api.device(&gpu.handle, ordinal));
  std::array<char, 256> model = {};
  query(api.device_name(model.data(), model.size() - 1, gpu.handle));
  query(api.device_memory(&gpu.memory_bytes, gpu.handle));
  gpu.model = model.data();
  gpu.architecture =
      10 * attribute(Attribute::capability_major) + attribute(Attribute::capability_minor);
  gpu.multiprocessors = attribute(Attribute::multiprocessors);
  return gpu;
}

}  // namespace ingot::cuda

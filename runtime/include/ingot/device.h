// Where arrays live and kernels run.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace ingot {

namespace runtime {
class Device;
}

/// A handle on one device. Devices open on first use and stay open.
class Device {
 public:
  /// Finds a device by name, such as "cpu" or "reference"; `devices()` lists them.
  explicit Device(std::string_view name);

  [[nodiscard]] std::string name() const;
  friend bool operator==(Device, Device) = default;

 private:
  friend class runtime::Device;
  explicit Device(runtime::Device& implementation) : implementation_(&implementation) {}

  runtime::Device* implementation_;
};

std::ostream& operator<<(std::ostream& out, Device device);

struct DeviceInfo {
  std::string name;
  bool available = false;
  /// The hardware and its features, or why it is unavailable and what to install.
  std::string description;
  std::uint64_t memory_bytes = 0;
};

/// Every device of this machine, and an entry for each back end that has none.
[[nodiscard]] std::vector<DeviceInfo> devices();

/// Where new arrays go: the innermost `DeviceScope`, `set_default_device`, INGOT_DEVICE, or "cpu".
[[nodiscard]] Device default_device();
void set_default_device(Device device);

/// Makes a device the calling thread's default for as long as the scope lives.
class DeviceScope {
 public:
  [[nodiscard]] explicit DeviceScope(Device device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  runtime::Device* outer_;
};

/// Waits until everything evaluated so far on the device has finished.
void synchronize(Device device = default_device());

/// What an application needs to make memory for a device, or to order its own work with Ingot's.
struct NativeHandles {
  void* context = nullptr;  ///< A `CUcontext`, which is the primary one, or a `cl_context`.
  void* queue = nullptr;    ///< A `CUstream` or a `cl_command_queue`.
};

/// Both are null for a device that computes on the host. They stay Ingot's.
[[nodiscard]] NativeHandles native_handles(Device device);

/// The threads that a CPU kernel may use, the caller included: `set_threads`, INGOT_THREADS, or
/// what the affinity mask and the cgroup quota allow.
[[nodiscard]] int threads();
void set_threads(int count);

}  // namespace ingot

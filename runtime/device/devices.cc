// Finding devices by name, and the default one.
#include <ingot/device.h>

#include <ostream>

#include "jit/support/fail.h"
#include "runtime/device/backend.h"
#include "runtime/device/device.h"
#include "runtime/support/environment.h"

namespace ingot {
namespace {

constinit std::span<const runtime::Backend* const> installed;
std::atomic<runtime::Device*> process_default = nullptr;
thread_local runtime::Device* scoped_default = nullptr;

runtime::Device& open_device(std::string_view name) {
  const std::size_t colon = name.find(':');
  std::string known;
  for (const runtime::Backend* backend : runtime::backends()) {
    if (backend->name == name) return backend->open("");
    if (backend->name == name.substr(0, colon) && colon + 1 < name.size()) {
      return backend->open(name.substr(colon + 1));
    }
    known += fmt::format("{}'{}'", known.empty() ? "" : ", ", backend->name);
  }
  fail<DeviceError>("there is no device '{}'; the kinds of device are {}", name, known);
}

runtime::Device& device_from_environment() {
  const auto name = runtime::environment("INGOT_DEVICE");
  if (!name) return runtime::host_device();
  try {
    return open_device(*name);
  } catch (const DeviceError& error) {
    fail<DeviceError>("INGOT_DEVICE: {}", error.what());
  }
}

}  // namespace

void runtime::install_backends(std::span<const Backend* const> all) { installed = all; }

std::span<const runtime::Backend* const> runtime::backends() {
  ensure(!installed.empty(), "back ends to be linked in and installed");
  return installed;
}

Device::Device(std::string_view name) : implementation_(&open_device(name)) {}

std::string Device::name() const { return implementation_->name(); }

std::ostream& operator<<(std::ostream& out, Device device) { return out << device.name(); }

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> all;
  for (const runtime::Backend* backend : runtime::backends()) {
    for (DeviceInfo& device : backend->list()) all.push_back(std::move(device));
  }
  return all;
}

Device default_device() {
  if (scoped_default != nullptr) return scoped_default->handle();
  if (runtime::Device* unset = nullptr; process_default.load() == unset) {
    process_default.compare_exchange_strong(unset, &device_from_environment());
  }
  return process_default.load()->handle();
}

runtime::Device& runtime::default_host_device() {
  if (scoped_default == nullptr && process_default.load() == nullptr) {
    const std::string name = environment("INGOT_DEVICE").value_or("");
    for (const Backend* backend : backends()) {
      if (!backend->on_host && backend->name == name.substr(0, name.find(':')))
        return host_device();
    }
  }
  Device& chosen = Device::of(default_device());
  return chosen.is_host() ? chosen : host_device();
}

void set_default_device(Device device) { process_default = &runtime::Device::of(device); }

DeviceScope::DeviceScope(Device device)
    : outer_(std::exchange(scoped_default, &runtime::Device::of(device))) {}

DeviceScope::~DeviceScope() { scoped_default = outer_; }

NativeHandles native_handles(Device device) { return runtime::Device::of(device).native_handles(); }

void synchronize(Device device) { runtime::Device::of(device).synchronize(); }

}  // namespace ingot

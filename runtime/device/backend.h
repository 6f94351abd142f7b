// How the runtime finds devices without knowing any back end.
#pragma once

#include <ingot/device.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jit/kernel/kernel.h"
#include "jit/target/target.h"
#include "runtime/device/exporter.h"

namespace ingot::runtime {

/// Shows a back end's code without its hardware.
struct CodeGenerator {
  std::string_view name;
  jit::Target (*target)();
  std::string (*source)(const jit::Kernel& kernel);
  std::string (*assembly)(const jit::Kernel& kernel);
};

struct Backend {
  /// Its devices are called this, or this and ":variant".
  std::string_view name;
  /// Its devices, or one entry that says why there are none.
  std::vector<DeviceInfo> (*list)();
  /// The same device for the same variant, which may be empty. It is never destroyed, so arrays may
  /// outlive `main`. Throws a `DeviceError` that says what is missing.
  Device& (*open)(std::string_view variant);
  const CodeGenerator* generator = nullptr;
  /// Whether its devices compute in the host's memory.
  bool on_host = false;
  const Exporter* exporter = nullptr;
};

/// Whoever links the back ends in calls this before anything asks for a device. The first of them
/// computes on the host, and the list must last as long as the process.
void install_backends(std::span<const Backend* const> all);
std::span<const Backend* const> backends();

inline Device& host_device() { return backends().front()->open(""); }
/// The default device if it can use the host's memory, and else that one. It opens no other kind.
Device& default_host_device();

}  // namespace ingot::runtime

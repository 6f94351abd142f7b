// For the tests of what is generated on a GPU, or on a simulator of one.
#pragma once

#include "runtime/execute/kernel_device.h"
#include "tests/support/devices.h"

namespace ingot::testing {

/// The default device, if its groups have many work-items.
inline runtime::KernelDevice* gpu() {
  auto* const device = dynamic_cast<runtime::KernelDevice*>(&runtime::Device::of(default_device()));
  return device != nullptr && device->target().group_size > 1 ? device : nullptr;
}

/// While it lives, that device plans for a target that `change` has altered.
class Retargeted {
 public:
  explicit Retargeted(void (*change)(jit::Target&)) : device_(*gpu()), usual_(device_.target()) {
    jit::Target target = usual_;
    change(target);
    device_.retarget(target);
  }
  Retargeted(const Retargeted&) = delete;
  Retargeted& operator=(const Retargeted&) = delete;
  ~Retargeted() { device_.retarget(usual_); }

 private:
  runtime::KernelDevice& device_;
  jit::Target usual_;
};

}  // namespace ingot::testing

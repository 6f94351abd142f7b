// What the ways of taking in outside memory share.
#pragma once

#include <ingot/borrow.h>

#include "dsl/node.h"
#include "runtime/backend.h"
#include "runtime/device.h"

namespace ingot::dsl {

/// The device that was named; or for host memory, the default device if that can use it.
inline runtime::Device& holder_of_memory(std::optional<Device> device) {
  runtime::Device& chosen = device_or_default(device);
  return device || chosen.is_host() ? chosen : runtime::host_device();
}

/// A borrow that says when it has ended.
Array borrow_until(std::string_view caller, const RawMemory& memory, const Shape& shape,
                   const Layout& layout, Device device, std::function<void()> release);

}  // namespace ingot::dsl

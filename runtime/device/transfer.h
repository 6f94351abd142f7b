// Copying bytes between any two buffers.
#pragma once

#include "runtime/device/buffer.h"

namespace ingot::runtime {

/// Verifies the source. It may still be queued on return, but is done with host memory and with
/// borrowed memory.
void copy_bytes(const Site& to, const Site& from, std::int64_t bytes);

/// The bytes in a new buffer on the device.
Site duplicate(const Site& from, std::int64_t bytes, Device& device);

}  // namespace ingot::runtime

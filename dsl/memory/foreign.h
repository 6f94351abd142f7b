// What the ways of exchanging memory with the outside share.
#pragma once

#include <ingot/access.h>
#include <ingot/borrow.h>

#include "dsl/core/node.h"
#include "runtime/device/backend.h"
#include "runtime/device/device.h"

namespace ingot::dsl {

/// The device that was named; or for host memory, the default device if that can use it.
inline runtime::Device& holder_of_memory(std::optional<Device> device) {
  return device ? runtime::Device::of(*device) : runtime::default_host_device();
}

struct Place {
  void* handle;
  std::int64_t byte_offset;
};

/// The same byte, with no offset left if the handle is an address.
inline Place folded(const runtime::Device& device, void* handle, std::int64_t byte_offset) {
  if (!device.has_addresses()) return {handle, byte_offset};
  return {reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(handle) + byte_offset), 0};
}

inline Place folded(const detail::RawAccess& access) {
  return folded(runtime::Device::of(access.device()), access.memory(),
                static_cast<std::int64_t>(access.byte_offset()));
}

/// A borrow that says when it has ended.
Array borrow_until(std::string_view caller, const RawMemory& memory, const Shape& shape,
                   const Layout& layout, Device device, std::function<void()> release);

}  // namespace ingot::dsl

// Memory for devices that compute on the host.
#pragma once

#include <cstring>

#include "runtime/device/device.h"

namespace ingot::runtime {

void* allocate_host(std::int64_t bytes);
void release_host(void* memory, std::int64_t bytes) noexcept;
bool shrink_host(void* memory, std::int64_t bytes, std::int64_t fewer) noexcept;

/// Gives a device the host's memory.
template <class Base>
class OnHost : public Base {
 public:
  using Base::Base;

  [[nodiscard]] bool is_host() const final { return true; }
  void* allocate(std::int64_t bytes) final { return allocate_host(bytes); }
  void release(void* memory, std::int64_t bytes) noexcept final { release_host(memory, bytes); }
  bool shrink(void* memory, std::int64_t bytes, std::int64_t fewer) noexcept final {
    return shrink_host(memory, bytes, fewer);
  }
  void upload(const Site& to, const void* from, std::int64_t bytes, HostMemory /*kind*/) override {
    std::memcpy(to.address(), from, bytes);
  }
  void download(void* to, const Site& from, std::int64_t bytes, HostMemory /*kind*/) final {
    std::memmove(to, from.address(), bytes);
  }
  void copy(const Site& to, const Site& from, std::int64_t bytes) override {
    std::memcpy(to.address(), from.address(), bytes);
  }
};

/// The machine's physical memory.
std::uint64_t host_memory_bytes();

}  // namespace ingot::runtime

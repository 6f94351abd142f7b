// The stand-ins for NVIDIA's libraries reach the pretended GPU as any application would.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <cstring>
#include <vector>

namespace stand_in {

template <class... Arguments>
bool driver(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))(
             arguments...) == 0;
}

/// Copies in either direction, in the stream's order.
template <class T>
bool transfer(std::vector<T>& host, const void* device, void* stream, bool to_device) {
  const std::size_t bytes = host.size() * sizeof(T);
  void* pinned = nullptr;
  if (!driver("cuMemHostAlloc", &pinned, bytes, 0U)) return false;
  std::memcpy(pinned, host.data(), bytes);
  const bool copied = to_device ? driver("cuMemcpyHtoDAsync_v2", device, pinned, bytes, stream)
                                : driver("cuMemcpyDtoHAsync_v2", pinned, device, bytes, stream);
  const bool done = copied && driver("cuStreamSynchronize", stream);
  std::memcpy(host.data(), pinned, bytes);
  return driver("cuMemFreeHost", pinned) && done;
}

bool are_aligned(std::size_t bytes, const auto*... pointers) {
  return (reinterpret_cast<std::uintptr_t>(pointers) | ...) % bytes == 0;
}

}  // namespace stand_in

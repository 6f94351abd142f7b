// Running on the application's queues, memory and threads.
#pragma once

#include <ingot/device.h>

#include <cstddef>
#include <functional>
#include <optional>

namespace ingot {

/// A new device on the same hardware, whose work goes to the application's CUDA stream or in-order
/// OpenCL queue. With a null context CUDA uses the primary one. The same handles give the same
/// device, and must stay valid for as long as it or its arrays are used.
[[nodiscard]] Device share_device(Device hardware, const NativeHandles& handles);

/// Neither function may throw or use arrays.
struct Allocator {
  /// A pointer aligned to 128 bytes, or on OpenCL a `cl_mem`. Null if there is no memory.
  std::function<void*(std::size_t bytes)> allocate;
  std::function<void(void* memory, std::size_t bytes)> release;
};

/// Where the device's pool gets new memory. Each buffer goes back to the allocator that it came
/// from, when the pool is trimmed. `std::nullopt` restores Ingot's own.
void set_allocator(std::optional<Allocator> allocator, Device device = default_device());

/// Calls `task(k)` for each `k` below `count`, on any threads and in any order, and then returns.
using ParallelFor = std::function<void(int count, const std::function<void(int k)>& task)>;

/// Runs CPU kernels on the application's threads, in at most `threads()` tasks, so that Ingot
/// starts none of its own. An empty function restores those.
void set_parallel_for(ParallelFor parallel_for);

}  // namespace ingot

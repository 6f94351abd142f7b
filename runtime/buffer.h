// Reference-counted device memory, and the pool that it returns to.
#pragma once

#include <ingot/shape.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "runtime/ref.h"

namespace ingot::runtime {

class BufferPool;
class Device;

class Buffer {
 public:
  /// The device's own handle on the memory: on the host, its address.
  [[nodiscard]] void* memory() const { return memory_; }
  /// The size that was asked for, before the pool's rounding.
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }

  void retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  void release();
  [[nodiscard]] std::int64_t references() const {
    return references_.load(std::memory_order_acquire);
  }

 private:
  friend class BufferPool;

  std::atomic<std::int64_t> references_ = 0;
  std::int64_t bytes_ = 0;
  void* memory_ = nullptr;
  BufferPool* pool_ = nullptr;
  Buffer* next_free_ = nullptr;
};

/// Where an evaluated array's elements lie. The offset and the strides count elements.
struct Placement {
  Ref<Buffer> buffer;
  std::int64_t offset = 0;
  Strides strides;
};

/// Keeps freed memory for the next request of about its size. Fresh memory costs page faults on the
/// host and a synchronisation on a GPU, and either takes longer than the kernel that fills it.
class BufferPool {
 public:
  explicit BufferPool(Device& device) : device_(device) {}

  /// Trims and tries again before it throws a `MemoryError`.
  Ref<Buffer> allocate(std::int64_t bytes);
  /// Returns all cached memory to the device.
  void trim();

 private:
  friend class Buffer;

  Buffer* reuse(std::int64_t bytes);
  Buffer* allocate_fresh(std::int64_t bytes);
  void recycle(Buffer* buffer);

  Device& device_;
  std::mutex mutex_;
  /// A list for each size class, the most recently freed first.
  std::array<Buffer*, 512> free_ = {};
  std::int64_t cached_bytes_ = 0;
  std::int64_t live_bytes_ = 0;
  std::int64_t peak_bytes_ = 0;
};

}  // namespace ingot::runtime

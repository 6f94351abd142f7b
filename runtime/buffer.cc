#include "runtime/buffer.h"

#include <algorithm>
#include <bit>
#include <memory>

#include "jit/fail.h"
#include "runtime/counters.h"
#include "runtime/device.h"

namespace ingot::runtime {
namespace {

/// The cache may hold this much, or as much as was ever in use at once, before a miss empties it.
constexpr std::int64_t least_cache_limit = 64 << 20;

struct SizeClass {
  int number;
  std::int64_t capacity;
};

/// Eight classes to each doubling from 512 bytes up, so that rounding wastes at most an eighth.
SizeClass size_class(std::int64_t bytes) {
  const auto last = static_cast<std::uint64_t>(std::max<std::int64_t>(bytes, 1) - 1);
  const int shift = std::max(static_cast<int>(std::bit_width(last)) - 4, 6);
  const auto steps = static_cast<int>(last >> shift);
  return {8 * (shift - 6) + steps, std::int64_t{steps + 1} << shift};
}

}  // namespace

void Buffer::release() {
  if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) pool_->recycle(this);
}

Buffer* BufferPool::reuse(std::int64_t bytes) {
  const SizeClass size = size_class(bytes);
  const std::scoped_lock lock(mutex_);
  Buffer* buffer = free_[size.number];
  if (buffer == nullptr) return nullptr;
  free_[size.number] = buffer->next_free_;
  cached_bytes_ -= size.capacity;
  live_bytes_ += size.capacity;
  peak_bytes_ = std::max(peak_bytes_, live_bytes_);
  return buffer;
}

Buffer* BufferPool::allocate_fresh(std::int64_t bytes) {
  const std::int64_t capacity = size_class(bytes).capacity;
  std::unique_lock lock(mutex_);
  const bool overgrown = cached_bytes_ > std::max(peak_bytes_, least_cache_limit);
  lock.unlock();
  if (overgrown) trim();

  auto buffer = std::make_unique<Buffer>();
  buffer->pool_ = this;
  buffer->memory_ = device_.allocate(capacity);
  if (buffer->memory_ == nullptr) {
    trim();
    buffer->memory_ = device_.allocate(capacity);
  }
  lock.lock();
  if (buffer->memory_ == nullptr) {
    fail<MemoryError>("out of memory on {}: {} bytes are needed, and arrays already hold {}",
                      device_.name(), bytes, live_bytes_);
  }
  live_bytes_ += capacity;
  peak_bytes_ = std::max(peak_bytes_, live_bytes_);
  return buffer.release();
}

Ref<Buffer> BufferPool::allocate(std::int64_t bytes) {
  Buffer* buffer = reuse(bytes);
  if (buffer == nullptr) buffer = allocate_fresh(bytes);
  buffer->bytes_ = bytes;
  buffer->references_.store(1, std::memory_order_relaxed);
  counters.allocations.add(1);
  counters.peak_bytes.raise_to(counters.live_bytes.add(bytes));
  return Ref<Buffer>::adopt(buffer);
}

void BufferPool::recycle(Buffer* buffer) {
  counters.live_bytes.add(-buffer->bytes_);
  const SizeClass size = size_class(buffer->bytes_);
  const std::scoped_lock lock(mutex_);
  buffer->next_free_ = std::exchange(free_[size.number], buffer);
  cached_bytes_ += size.capacity;
  live_bytes_ -= size.capacity;
}

void BufferPool::trim() {
  std::unique_lock lock(mutex_);
  const auto lists = std::exchange(free_, {});
  cached_bytes_ = 0;
  lock.unlock();
  for (Buffer* next : lists) {
    while (next != nullptr) {
      const std::unique_ptr<Buffer> buffer(std::exchange(next, next->next_free_));
      device_.release(buffer->memory_, size_class(buffer->bytes_).capacity);
    }
  }
}

}  // namespace ingot::runtime

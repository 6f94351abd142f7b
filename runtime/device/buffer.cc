#include "runtime/device/buffer.h"

#include <algorithm>
#include <bit>
#include <memory>

#include "jit/support/fail.h"
#include "runtime/device/budget.h"
#include "runtime/device/device.h"
#include "runtime/device/mirrors.h"
#include "runtime/device/verdicts.h"
#include "runtime/observe/counters.h"
#include "runtime/support/graph_lock.h"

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

/// Queued work may still use the memory. A device that has failed will do no more of it.
void finish_and_delete(Device& device, const std::function<void()>& deleter) noexcept {
  try {
    device.synchronize();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
  deleter();
}

}  // namespace

void Buffer::release() {
  if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) device_->pool().recycle(this);
}

void Buffer::verify() const {
  if (verdict != nullptr) verdict->enforce();
}

void Buffer::note_use() {
  const Moment now = device_->now();
  for (Moment known = last_use_; known < now;) {
    if (last_use_.compare_exchange_weak(known, now)) return;
  }
}

void Buffer::note_write() {
  note_use();
  last_write_.store(device_->now(), std::memory_order_release);
}

void BufferPool::make_room(Lock& lock, std::int64_t bytes, std::int64_t capacity) {
  if (capacity <= limit_ - live_bytes_) return;
  lock.unlock();
  Mirrors::drop_spares(device_);
  lock.lock();
  if (capacity <= limit_ - live_bytes_) return;
  fail<MemoryError>(
      "out of memory on {}: {} bytes are needed{}, arrays already hold {}, and the limit is {}",
      device_.name(), bytes, capacity > bytes ? fmt::format(" ({} once rounded)", capacity) : "",
      live_bytes_, limit_.load());
}

void BufferPool::require_room(std::int64_t bytes) {
  Lock lock(mutex_);
  make_room(lock, bytes, bytes);
}

void BufferPool::acquire(Buffer& buffer, const std::shared_ptr<const Allocator>& allocator) {
  const auto bytes = static_cast<std::size_t>(buffer.held_bytes_);
  void* const memory = buffer.memory_ =
      allocator != nullptr ? allocator->allocate(bytes) : device_.allocate(buffer.held_bytes_);
  // The application's allocator may hand out memory that queued work still uses.
  buffer.last_use_ = allocator != nullptr ? device_.now() : before_all_work;
  if (allocator == nullptr || memory == nullptr) return;
  buffer.deleter_ = [=] { allocator->release(memory, bytes); };
  if (!device_.has_addresses() || reinterpret_cast<std::uintptr_t>(memory) % 128 == 0) return;
  buffer.deleter_();
  fail<ArgumentError>("the allocator of {} gave {}, which is not aligned to 128 bytes",
                      device_.name(), memory);
}

void BufferPool::dispose(Buffer* buffer) {
  const std::unique_ptr<Buffer> owned(buffer);
  if (owned->deleter_) {
    call_unlocked([&device = device_, deleter = std::move(owned->deleter_)] {
      finish_and_delete(device, deleter);
    });
  } else if (owned->origin_ == BufferOrigin::allocated) {
    device_.release(owned->memory_, owned->held_bytes_);
  }
}

// The bytes count as live while the lock is dropped, so that threads cannot pass the limit
// together.
Buffer* BufferPool::allocate_fresh(Lock& lock, std::int64_t bytes, std::int64_t capacity) {
  auto buffer = std::make_unique<Buffer>();
  buffer->device_ = &device_;
  buffer->held_bytes_ = capacity;
  live_bytes_ += capacity;
  if (cached_bytes_ > std::min(std::max(peak_bytes_, least_cache_limit), limit_ - live_bytes_)) {
    empty_cache(lock);
  }
  const std::shared_ptr<const Allocator> allocator = allocator_;
  lock.unlock();
  try {
    acquire(*buffer, allocator);
    if (buffer->memory_ == nullptr) {
      trim();
      acquire(*buffer, allocator);
    }
  } catch (...) {
    lock.lock();
    live_bytes_ -= capacity;
    throw;
  }
  lock.lock();
  live_bytes_ -= capacity;
  if (buffer->memory_ == nullptr) {
    fail<MemoryError>("out of memory on {}: {} bytes are needed, and arrays already hold {}",
                      device_.name(), bytes, live_bytes_);
  }
  return buffer.release();
}

Ref<Buffer> BufferPool::make_live(Buffer* buffer, std::int64_t bytes) {
  buffer->bytes_ = bytes;
  buffer->references_.store(1, std::memory_order_relaxed);
  buffer->newer_ = nullptr;
  buffer->older_ = std::exchange(newest_, buffer);
  if (buffer->older_ != nullptr) buffer->older_->newer_ = buffer;
  live_bytes_ += buffer->held_bytes_;
  peak_bytes_ = std::max(peak_bytes_, live_bytes_);
  if (buffer->origin_ != BufferOrigin::borrowed) {
    counters.peak_bytes.raise_to(counters.live_bytes.add(bytes));
  }
  return Ref<Buffer>::adopt(buffer);
}

Buffer* BufferPool::take_cached(int size_class, Filler filler) {
  Buffer** chosen = &free_[size_class];
  const bool is_host = device_.is_host();
  int tries = filler == Filler::copy || is_host ? 8 : 0;
  for (Buffer** link = chosen; tries-- > 0 && *link != nullptr; link = &(*link)->older_) {
    if (is_host ? (*link)->freed_by_ != std::this_thread::get_id()
                : (*link)->last_use() >= device_.now())
      continue;
    chosen = link;
    break;
  }
  if (*chosen == nullptr) return nullptr;
  cached_bytes_ -= (*chosen)->held_bytes_;
  return std::exchange(*chosen, (*chosen)->older_);
}

// The first touch of fresh pages takes several times as long as the kernel that fills them.
Buffer* BufferPool::take_larger(int size_class, std::int64_t capacity) {
  constexpr int classes_to_try = 16;
  for (int larger = size_class + 1; larger <= size_class + classes_to_try; ++larger) {
    Buffer* const found = free_[larger];
    if (found == nullptr) continue;
    if (found->deleter_ || !device_.shrink(found->memory_, found->held_bytes_, capacity)) break;
    free_[larger] = found->older_;
    cached_bytes_ -= std::exchange(found->held_bytes_, capacity);
    return found;
  }
  return nullptr;
}

Ref<Buffer> BufferPool::allocate(std::int64_t bytes, Filler filler) {
  const SizeClass size = size_class(bytes);
  Budget* const budget = Budget::current();
  if (budget != nullptr) budget->require_room(static_cast<double>(size.capacity));
  Lock lock(mutex_);
  make_room(lock, bytes, size.capacity);
  Buffer* buffer = take_cached(size.number, filler);
  if (buffer == nullptr) buffer = take_larger(size.number, size.capacity);
  if (buffer == nullptr) buffer = allocate_fresh(lock, bytes, size.capacity);
  counters.allocations.add(1);
  Ref<Buffer> live = make_live(buffer, bytes);
  lock.unlock();
  if (budget != nullptr) budget->hold(*buffer);
  return live;
}

Ref<Buffer> BufferPool::enrol(void* memory, std::int64_t bytes, BufferOrigin origin,
                              std::function<void()> deleter) {
  auto* buffer = new Buffer;
  buffer->device_ = &device_;
  buffer->memory_ = memory;
  buffer->origin_ = origin;
  buffer->held_bytes_ = origin == BufferOrigin::adopted ? bytes : 0;
  buffer->deleter_ = std::move(deleter);
  Lock lock(mutex_);
  Ref<Buffer> result = make_live(buffer, bytes);
  if (cached_bytes_ > limit_ - live_bytes_) empty_cache(lock);
  return result;
}

void BufferPool::recycle(Buffer* buffer) {
  if (Budget* const budget = Budget::current()) budget->let_go(*buffer);
  if (buffer->origin_ != BufferOrigin::borrowed) counters.live_bytes.add(-buffer->bytes_);
  buffer->verdict = nullptr;
  buffer->freed_by_ = std::this_thread::get_id();
  // Whatever used it is queued by now, noted or not.
  buffer->last_use_.store(device_.now(), std::memory_order_relaxed);
  buffer->last_write_.store(unknown_moment, std::memory_order_relaxed);
  Lock lock(mutex_);
  (buffer->newer_ != nullptr ? buffer->newer_->older_ : newest_) = buffer->older_;
  if (buffer->older_ != nullptr) buffer->older_->newer_ = buffer->newer_;
  live_bytes_ -= buffer->held_bytes_;
  if (buffer->origin_ == BufferOrigin::allocated) {
    buffer->older_ = std::exchange(free_[size_class(buffer->bytes_).number], buffer);
    cached_bytes_ += buffer->held_bytes_;
    if (cached_bytes_ > limit_ - live_bytes_) empty_cache(lock);
    return;
  }
  lock.unlock();
  dispose(buffer);
}

void BufferPool::empty_cache(Lock& lock) {
  const auto lists = std::exchange(free_, {});
  cached_bytes_ = 0;
  lock.unlock();
  for (Buffer* next : lists) {
    while (next != nullptr) dispose(std::exchange(next, next->older_));
  }
  lock.lock();
}

void BufferPool::trim() {
  Mirrors::drop_spares(device_);
  Lock lock(mutex_);
  empty_cache(lock);
}

std::int64_t BufferPool::room() {
  if (limit_.load(std::memory_order_relaxed) == INT64_MAX) return INT64_MAX;
  const Lock lock(mutex_);
  return limit_ - live_bytes_;
}

void BufferPool::set_limit(std::optional<std::size_t> bytes) {
  Lock lock(mutex_);
  limit_ = static_cast<std::int64_t>(std::min<std::size_t>(bytes.value_or(SIZE_MAX), INT64_MAX));
  if (cached_bytes_ > limit_ - live_bytes_) empty_cache(lock);
}

void BufferPool::set_allocator(std::optional<Allocator> allocator) {
  std::shared_ptr<const Allocator> other =
      allocator ? std::make_shared<const Allocator>(std::move(*allocator)) : nullptr;
  Lock lock(mutex_);
  allocator_.swap(other);
  empty_cache(lock);
}

void BufferPool::reset_peak() {
  const Lock lock(mutex_);
  peak_bytes_ = live_bytes_;
}

MemoryReport BufferPool::report() {
  const Lock lock(mutex_);
  MemoryReport report;
  report.live_bytes = live_bytes_;
  report.cached_bytes = cached_bytes_;
  report.peak_bytes = peak_bytes_;
  if (limit_ < INT64_MAX) report.limit = limit_;
  for (const Buffer* buffer = newest_; buffer != nullptr; buffer = buffer->older_) {
    report.buffers.push_back({buffer->memory_, static_cast<std::size_t>(buffer->bytes_),
                              static_cast<std::size_t>(buffer->held_bytes_), buffer->origin_});
  }
  std::ranges::reverse(report.buffers);
  return report;
}

}  // namespace ingot::runtime

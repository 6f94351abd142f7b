// Reference-counted device memory, and the pool that it returns to.
#pragma once

#include <ingot/accounting.h>
#include <ingot/sharing.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "runtime/support/fork.h"
#include "runtime/support/ref.h"

namespace ingot::runtime {

class BufferPool;
class Device;
class Verdict;

/// A place in a device's queue. Work that is queued later never has an earlier one.
using Moment = std::int64_t;
inline constexpr Moment before_all_work = -1;
inline constexpr Moment unknown_moment = INT64_MAX;

class Buffer {
 public:
  /// The device's own handle on the memory: on the host, its address.
  [[nodiscard]] void* memory() const { return memory_; }
  /// The size that was asked for, before the pool's rounding.
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }
  /// What it counts for among the device's live bytes.
  [[nodiscard]] std::int64_t held_bytes() const { return held_bytes_; }
  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] BufferOrigin origin() const { return origin_; }

  void retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  void release();
  [[nodiscard]] std::int64_t references() const {
    return references_.load(std::memory_order_acquire);
  }

  /// The device that can copy this host memory with no staging, if any.
  const Device* pinned_for = nullptr;

  /// On the index checks that its contents depend on, or null if they are known to have passed.
  /// Only a thread that may overwrite the buffer may change it.
  std::shared_ptr<const Verdict> verdict;
  /// Comes before anything outside the device's kernels sees the contents. It may wait, and throws
  /// an `IndexError` if they came from an index out of range.
  void verify() const;

  // A copy may overtake the work that was queued after these moments.
  [[nodiscard]] Moment last_use() const { return last_use_; }
  [[nodiscard]] Moment last_write() const {
    return last_use_ == unknown_moment ? unknown_moment : last_write_.load();
  }
  /// Each follows the queueing of such work.
  void note_use();
  void note_write();
  /// Until the next `note_write`, as in a new buffer, any queued work may be writing it.
  void forget_last_write() { last_write_ = unknown_moment; }
  /// For the rest of its life, work that nobody notes may use it.
  void lose_track() { last_use_ = unknown_moment; }
  void assume_idle_since(Moment moment) { last_use_ = last_write_ = moment; }

 private:
  friend class BufferPool;

  std::atomic<std::int64_t> references_ = 0;
  std::atomic<Moment> last_use_ = unknown_moment;
  std::atomic<Moment> last_write_ = unknown_moment;
  std::int64_t bytes_ = 0;
  std::int64_t held_bytes_ = 0;
  void* memory_ = nullptr;
  Device* device_ = nullptr;
  BufferOrigin origin_ = BufferOrigin::allocated;
  std::function<void()> deleter_;
  /// On the host, its memory is likely to be in that thread's cache.
  std::thread::id freed_by_;
  /// In the list of live buffers, or in a list of free ones.
  Buffer* older_ = nullptr;
  Buffer* newer_ = nullptr;
};

/// A byte of a buffer, from which offsets count. It may lie outside, if they lead back in.
struct Site {
  Ref<Buffer> buffer;
  std::int64_t byte_offset = 0;

  [[nodiscard]] Device& device() const { return buffer->device(); }
  [[nodiscard]] Site operator+(std::int64_t bytes) const { return {buffer, byte_offset + bytes}; }
  /// Only for a device that has addresses.
  [[nodiscard]] std::byte* address() const {
    return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(buffer->memory()) +
                                        byte_offset);
  }
};

/// Accounts for a device's buffers, and keeps freed memory for the next request of about its size.
/// Fresh memory costs page faults on the host and a synchronisation on a GPU, and either takes
/// longer than the kernel that fills it.
class BufferPool {
 public:
  explicit BufferPool(Device& device) : device_(device) {}

  /// A kernel is best given the memory that was used last, and a copy memory that it need not wait
  /// for.
  enum class Filler : std::uint8_t { kernel, copy };

  /// Trims and tries again before it throws a `MemoryError`.
  Ref<Buffer> allocate(std::int64_t bytes, Filler filler = Filler::kernel);
  /// Memory from elsewhere, which is never refused. `deleter` is called when nothing uses it any
  /// more.
  Ref<Buffer> enrol(void* memory, std::int64_t bytes, BufferOrigin origin,
                    std::function<void()> deleter = {});
  /// Throws a `MemoryError` if so many more bytes would pass the limit, even after trimming.
  void require_room(std::int64_t bytes);

  /// How many more bytes the limit allows.
  [[nodiscard]] std::int64_t room();
  [[nodiscard]] bool has_limit() { return room() != INT64_MAX; }

  /// Drops the spare copies, and returns all cached memory to the device.
  void trim();
  void set_limit(std::optional<std::size_t> bytes);
  void set_allocator(std::optional<Allocator> allocator);
  void reset_peak();
  [[nodiscard]] MemoryReport report();

 private:
  friend class Buffer;
  using Lock = std::unique_lock<BriefMutex>;

  void make_room(Lock& lock, std::int64_t bytes, std::int64_t capacity);
  Buffer* take_cached(int size_class, Filler filler);
  Buffer* take_larger(int size_class, std::int64_t capacity);
  Buffer* allocate_fresh(Lock& lock, std::int64_t bytes, std::int64_t capacity);
  void acquire(Buffer& buffer, const std::shared_ptr<const Allocator>& allocator);
  void dispose(Buffer* buffer);
  Ref<Buffer> make_live(Buffer* buffer, std::int64_t bytes);
  void recycle(Buffer* buffer);
  void empty_cache(Lock& lock);

  Device& device_;
  BriefMutex mutex_;
  /// A list for each size class, the most recently freed first.
  std::array<Buffer*, 512> free_ = {};
  Buffer* newest_ = nullptr;
  std::shared_ptr<const Allocator> allocator_;
  std::int64_t cached_bytes_ = 0;
  std::int64_t live_bytes_ = 0;
  std::int64_t peak_bytes_ = 0;
  std::atomic<std::int64_t> limit_ = INT64_MAX;
};

}  // namespace ingot::runtime

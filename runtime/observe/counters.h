// The live counts behind `ingot::stats`.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

namespace ingot::runtime {

class Counter {
 public:
  std::int64_t add(std::int64_t amount) {
    return value_.fetch_add(amount, std::memory_order_relaxed) + amount;
  }
  void raise_to(std::int64_t least) {
    for (std::int64_t now = get(); now < least;) {
      if (value_.compare_exchange_weak(now, least, std::memory_order_relaxed)) return;
    }
  }
  void set(std::int64_t value) { value_.store(value, std::memory_order_relaxed); }
  [[nodiscard]] std::int64_t get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::int64_t> value_ = 0;
};

/// A counter that every evaluation adds to. Threads mostly have cells of their own.
class Tally {
 public:
  void add(std::int64_t amount) {
    const auto thread = reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer());
    cells_[thread * 0x9e3779b97f4a7c15 >> 58].add(amount);
  }
  void set(std::int64_t value) {
    for (Counter& cell : cells_) cell.set(std::exchange(value, 0));
  }
  [[nodiscard]] std::int64_t get() const {
    std::int64_t total = 0;
    for (const Counter& cell : cells_) total += cell.get();
    return total;
  }

 private:
  struct alignas(128) Cell : Counter {};
  std::array<Cell, 64> cells_;
};

struct Counters {
  Tally launches;
  Counter kernels;
  Counter compiles;
  Counter live_bytes;
  Counter peak_bytes;
  Tally bytes_written;
  Counter transfers;
  Tally allocations;
  Counter plans;
  Counter planning_nanoseconds;
  Counter compiling_nanoseconds;
  Tally interpreted;
  /// These count among `launches` and `interpreted` only when they are read.
  Tally unplanned;
  /// How often the others were reset. A kernel counts once in each such period.
  Counter resets;
};

extern constinit Counters counters;

}  // namespace ingot::runtime

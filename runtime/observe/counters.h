// The live counts behind `ingot::stats`.
#pragma once

#include <atomic>
#include <cstdint>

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

struct Counters {
  Counter launches;
  Counter kernels;
  Counter compiles;
  Counter live_bytes;
  Counter peak_bytes;
  Counter bytes_written;
  Counter transfers;
  Counter allocations;
  Counter plans;
  Counter planning_nanoseconds;
  Counter compiling_nanoseconds;
  Counter interpreted;
  /// These count among `launches` and `interpreted` only when they are read.
  Counter unplanned;
  /// How often the others were reset. A kernel counts once in each such period.
  Counter resets;
};

extern constinit Counters counters;

}  // namespace ingot::runtime

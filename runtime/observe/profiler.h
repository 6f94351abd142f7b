// Collects the launches of one thread for a `Profile`.
#pragma once

#include <ingot/profile.h>

#include <atomic>
#include <chrono>
#include <map>
#include <tuple>

#include "runtime/support/thread_variable.h"

namespace ingot::runtime {

/// The thread's latest hears of its launches.
class Profiler {
 public:
  /// Times one launch while it lives, less the compiles and the launches inside that.
  class Timer {
   public:
    Timer(Profiler& profiler, LaunchProfile launch);
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer();

   private:
    Profiler& profiler_;
    std::size_t entry_;
    double start_;
  };

  Profiler();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  static Profiler* current() {
    return count_.load(std::memory_order_relaxed) > 0 ? out_of_line([] { return current_; })
                                                      : nullptr;
  }

  /// Without the shares of the bandwidth.
  ProfileReport report;

 private:
  /// A time in seconds that stands still for all that the report has accounted for.
  [[nodiscard]] double unaccounted_time() const;

  static inline constinit std::atomic<int> count_ = 0;
  static inline constinit thread_local Profiler* current_ = nullptr;
  Profiler* outer_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double launch_seconds_ = 0;
  std::map<std::tuple<std::string, std::string, std::string, std::int64_t>, std::size_t> entries_;
};

/// Adds the time for which it lives to the counters, and to the thread's profile.
class Stopwatch {
 public:
  enum class Work : std::uint8_t { planning, compiling };

  explicit Stopwatch(Work work, bool counts = true) : work_(work), counts_(counts) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch();

 private:
  Work work_;
  bool counts_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace ingot::runtime

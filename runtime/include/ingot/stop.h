// Deadlines, and cancelling from another thread. See docs/limits.md.
#pragma once

#include <ingot/limits.h>

#include <chrono>
#include <stop_token>

namespace ingot {

/// An evaluation that was cancelled, or passed its deadline. Its arrays are as they were.
class StoppedError : public LimitError {
 public:
  using LimitError::LimitError;
};

/// While it lives, this thread's evaluations throw a `StoppedError` once a stop is requested or the
/// time is up. An overwrite that has begun finishes first. Scopes nest, and any of them can stop.
class StopScope {
 public:
  using Clock = std::chrono::steady_clock;

  explicit StopScope(std::stop_token token, Clock::time_point deadline = Clock::time_point::max());
  explicit StopScope(Clock::time_point deadline) : StopScope({}, deadline) {}
  /// The time counts from now. It may be infinite.
  explicit StopScope(std::chrono::duration<double> time, std::stop_token token = {});
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

  /// Throws if it, or one around it, is due. Any thread may ask.
  void check() const;

 private:
  std::stop_token token_;
  Clock::time_point deadline_;
  StopScope* outer_;
};

}  // namespace ingot

// The places where long work may be given up: for a `StopScope`, or for an embedder's signals.
#pragma once

#include <ingot/stop.h>

#include <atomic>
#include <exception>
#include <thread>
#include <utility>

#include "runtime/support/embedder.h"

namespace ingot::runtime {

inline constinit std::atomic<int> stop_scopes = 0;

/// The time so far from now, which is `max` if the clock cannot hold it.
StopScope::Clock::time_point deadline_after(std::chrono::duration<double> time);

/// Whether `poll` could throw.
inline bool is_polled() {
  return stop_scopes.load(std::memory_order_relaxed) > 0 ||
         embedder.load(std::memory_order_relaxed) != nullptr;
}

/// Call it wherever an exception loses nothing.
void poll();

/// The same for the thread's `StopScope` alone, which costs little enough for each evaluation.
void poll_stop_scope();
inline void check_stop() {
  if (stop_scopes.load(std::memory_order_relaxed) > 0) poll_stop_scope();
}

/// While it lives, if it applies, polls do nothing. What is being overwritten is then finished.
class Overwriting {
 public:
  explicit Overwriting(bool applies = true) : unpolled_(applies) { is_under_way_ |= applies; }
  Overwriting(const Overwriting&) = delete;
  Overwriting& operator=(const Overwriting&) = delete;
  ~Overwriting() { is_under_way_ = before_; }

  static bool is_under_way() { return is_under_way_; }

 private:
  static inline constinit thread_local bool is_under_way_ = false;
  bool before_ = is_under_way_;
  Unpolled unpolled_;
};

/// Polls for the thread that makes it, from work that cannot throw and may run on other threads:
/// above all, from a kernel's loop that may never end.
class Vigil {
 public:
  /// While it lives, the thread keeps that vigil.
  class Share {
   public:
    explicit Share(Vigil* vigil) : before_(std::exchange(current_, vigil)) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { current_ = before_; }

   private:
    Vigil* before_;
  };

  Vigil();

  static Vigil* current() { return current_; }
  /// Polls for the thread's vigil, if it has one. True if the work is to be left unfinished.
  static bool should_give_up() noexcept;

  [[nodiscard]] bool has_ended() const { return has_ended_.load(std::memory_order_relaxed); }
  /// Once no thread keeps it, throws what has ended it.
  void finish() const {
    if (cause_) std::rethrow_exception(cause_);
  }

 private:
  static inline constinit thread_local Vigil* current_ = nullptr;
  const StopScope* scope_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<bool> has_ended_ = false;
  std::exception_ptr cause_;
};

}  // namespace ingot::runtime

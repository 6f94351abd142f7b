// A setting that comes from the environment unless the application has set it.
#pragma once

#include <atomic>
#include <memory>

#include "runtime/support/fork.h"

namespace ingot::runtime {

/// `initial` gives the value, or null, at the first use. While it throws, each use tries again.
template <class T, std::shared_ptr<T> (*initial)()>
class Setting {
 public:
  static bool is_off() { return status_.load(std::memory_order_acquire) == Status::off; }

  /// It takes no lock while the value is null.
  static std::shared_ptr<T> get() {
    if (is_off()) return nullptr;
    if (status_ == Status::unread) store(initial(), false);
    const std::scoped_lock lock(state().mutex);
    return state().value;
  }

  static void set(std::shared_ptr<T> value) { store(std::move(value), true); }

 private:
  enum class Status : std::uint8_t { unread, off, on };
  struct State {
    BriefMutex mutex;
    std::shared_ptr<T> value;
  };

  static State& state() {
    static auto* const instance = new State;
    return *instance;
  }

  static void store(std::shared_ptr<T> value, bool overrides) {
    const std::scoped_lock lock(state().mutex);
    if (!overrides && status_ != Status::unread) return;
    state().value.swap(value);
    status_ = state().value != nullptr ? Status::on : Status::off;
  }

  static inline constinit std::atomic<Status> status_ = Status::unread;
};

template <class T>
std::shared_ptr<T> nothing() {
  return nullptr;
}

}  // namespace ingot::runtime

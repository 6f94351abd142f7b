// For an interpreter that runs Ingot under a lock of its own, and must go on while Ingot works.
#pragma once

#include <atomic>

namespace ingot::runtime {

struct Embedder {
  /// Around an evaluation, with none of Ingot's locks held. They may nest.
  void* (*let_go)();
  void (*take_back)(void* state);
  /// Between compiles and between launches, wherever an exception loses nothing.
  void (*poll)();
};

inline constinit std::atomic<const Embedder*> embedder = nullptr;

/// It must last as long as the process.
inline void set_embedder(const Embedder& hooks) { embedder = &hooks; }

/// Whether this thread holds something that an evaluation from `poll` would wait for.
inline constinit thread_local bool is_unpolled = false;

inline void poll_embedder() {
  const Embedder* const hooks = embedder.load(std::memory_order_acquire);
  if (hooks != nullptr && !is_unpolled) hooks->poll();
}

/// Lets the interpreter go on for as long as it lives.
class LongWork {
 public:
  LongWork() = default;
  LongWork(const LongWork&) = delete;
  LongWork& operator=(const LongWork&) = delete;
  ~LongWork() {
    if (hooks_ != nullptr) hooks_->take_back(state_);
  }

 private:
  const Embedder* hooks_ = embedder.load(std::memory_order_acquire);
  void* state_ = hooks_ != nullptr ? hooks_->let_go() : nullptr;
};

}  // namespace ingot::runtime

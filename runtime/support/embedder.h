// For an interpreter that runs Ingot under a lock of its own, and must go on while Ingot works.
#pragma once

#include <atomic>
#include <mutex>

namespace ingot::runtime {

struct Embedder {
  /// Around an evaluation. They may nest, and `take_back` comes with none of Ingot's locks held.
  void* (*let_go)();
  void (*take_back)(void* state);
  /// While planning, compiling and running, wherever an exception loses nothing.
  void (*poll)();
};

inline constinit std::atomic<const Embedder*> embedder = nullptr;

/// Whether this thread holds something that an evaluation from `poll` would wait for.
inline constinit thread_local bool is_unpolled = false;

/// Sets that while it lives, if told to.
class Unpolled {
 public:
  explicit Unpolled(bool applies = true) : before_(is_unpolled) { is_unpolled |= applies; }
  Unpolled(const Unpolled&) = delete;
  Unpolled& operator=(const Unpolled&) = delete;
  ~Unpolled() { is_unpolled = before_; }

 private:
  bool before_;
};

/// It must last as long as the process.
void set_embedder(const Embedder& hooks);

/// Lets the interpreter go on for as long as it lives.
class LongWork {
 public:
  LongWork() { begin(); }
  /// For work that may turn out to be brief. It must `begin` before it waits for anything.
  explicit LongWork(std::defer_lock_t /*later*/) {}
  LongWork(const LongWork&) = delete;
  LongWork& operator=(const LongWork&) = delete;
  ~LongWork() {
    if (hooks_ != nullptr) hooks_->take_back(state_);
  }

  void begin() {
    if (hooks_ != nullptr) return;
    hooks_ = embedder.load(std::memory_order_acquire);
    if (hooks_ != nullptr) state_ = hooks_->let_go();
  }

 private:
  const Embedder* hooks_ = nullptr;
  void* state_ = nullptr;
};

}  // namespace ingot::runtime

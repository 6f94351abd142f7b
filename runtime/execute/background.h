// A thread for work that nobody waits for, which is compiling. It exists only while it has some,
// and counts as one of `threads()` meanwhile. A fork or an exit waits for the task in hand.
#pragma once

#include <functional>
#include <optional>

#include "runtime/support/graph_lock.h"

namespace ingot::runtime {

/// Not if Ingot is to keep to one thread, or to the application's.
bool has_background();

/// False if the system has no thread to give, or the process is ending. The task must not throw. A
/// forked child has none of its parent's.
bool run_in_background(std::function<void()> task);

/// 1 while the thread exists, else 0.
int background_threads();

/// Keeps other threads from forking while it lives, since a child could not use a compiler that was
/// part-way through a kernel. It takes the graph lock for a moment.
class ForksHeld {
 public:
  ForksHeld();
  ForksHeld(const ForksHeld&) = delete;
  ForksHeld& operator=(const ForksHeld&) = delete;
  ~ForksHeld();

 private:
  std::optional<Unlocked> absence_;
};

}  // namespace ingot::runtime

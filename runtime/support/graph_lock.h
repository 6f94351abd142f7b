// The one lock of the live graph. It guards the operands of pending nodes and the state of every
// storage. It is held to walk and to publish, never to compile or to run.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

namespace ingot::runtime {

class GraphLock {
 public:
  void lock();
  void unlock();

  /// Drops the lock until another thread has finished with some memory, and perhaps for longer.
  void wait();
  void notify() { changed_.notify_all(); }

  /// Takes the lock at a moment when no other thread is part-way through anything, and gives it
  /// back.
  void quiesce();
  void resume(bool in_child);

 private:
  friend class Unlocked;

  std::mutex mutex_;
  std::condition_variable changed_;
  /// The threads that have dropped it for a while, and those that wait for them to finish.
  int absent_ = 0;
  int quiescing_ = 0;
};

GraphLock& graph_lock();

/// Drops the graph lock for as long as it lives.
class Unlocked {
 public:
  Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();
};

/// Calls the application's code as soon as this thread does not hold the lock, so that it may use
/// arrays or take locks of its own.
void call_unlocked(std::function<void()> call);

}  // namespace ingot::runtime

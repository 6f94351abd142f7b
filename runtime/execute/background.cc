#include "runtime/execute/background.h"

#include <ingot/device.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <deque>
#include <thread>
#include <utility>

#include "runtime/device/sharing.h"
#include "runtime/support/fork.h"
#include "runtime/support/signals.h"

namespace ingot::runtime {
namespace {

constexpr int nobody = -1;
/// The `fork_depth` of the process in which the thread is running.
constinit std::atomic<int> running_in = nobody;
constinit std::atomic<bool> is_ending = false;

struct Queue {
  BriefMutex mutex;
  std::deque<std::function<void()>> tasks;
};

Queue& queue() {
  static auto* const instance = new Queue;
  return *instance;
}

void finish_at_exit() {
  is_ending = true;
  if (const int depth = running_in; depth != nobody && depth == fork_depth())
    running_in.wait(depth);
}

/// A task may call the application's log callback, whose globals `exit` may destroy before it comes
/// to Ingot's handler. But before them all it destroys its own thread's variables.
void watch_for_exit() {
  struct Watch {
    ~Watch() {
      if (gettid() == getpid()) finish_at_exit();
    }
  };
  thread_local const Watch watch;
}

[[maybe_unused]] const bool is_loader_watched = (watch_for_exit(), true);

std::function<void()> next_task() {
  const std::scoped_lock lock(queue().mutex);
  if (is_ending || queue().tasks.empty()) {
    running_in = nobody;
    running_in.notify_all();
    return nullptr;
  }
  std::function<void()> task = std::move(queue().tasks.front());
  queue().tasks.pop_front();
  return task;
}

void serve() {
  pthread_setname_np(pthread_self(), "ingot compiler");
  while (std::function<void()> task = next_task()) {
    const ForksHeld held;
    std::exchange(task, nullptr)();
  }
}

}  // namespace

bool has_background() { return threads() > 1 && parallel_for() == nullptr; }

int background_threads() {
  const int depth = running_in.load(std::memory_order_relaxed);
  return depth != nobody && depth == fork_depth();
}

bool run_in_background(std::function<void()> task) {
  [[maybe_unused]] static const int once = std::atexit(finish_at_exit);
  watch_for_exit();
  std::deque<std::function<void()>> stale;
  const std::scoped_lock lock(queue().mutex);
  if (is_ending) return false;
  if (background_threads() == 0) {
    stale.swap(queue().tasks);
    const SignalsBlocked blocked;
    try {
      std::thread(serve).detach();
    } catch (const std::system_error&) {
      return false;
    }
    running_in = fork_depth();
  }
  queue().tasks.push_back(std::move(task));
  return true;
}

ForksHeld::ForksHeld() {
  graph_lock().lock();
  absence_.emplace();
}

ForksHeld::~ForksHeld() {
  absence_.reset();
  graph_lock().unlock();
}

}  // namespace ingot::runtime

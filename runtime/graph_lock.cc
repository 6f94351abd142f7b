#include "runtime/graph_lock.h"

#include <memory>
#include <utility>
#include <vector>

namespace ingot::runtime {
namespace {

using Calls = std::vector<std::function<void()>>;

// Neither has a destructor, so arrays can still be released while a thread ends.
constinit thread_local bool held = false;
constinit thread_local Calls* deferred = nullptr;

}  // namespace

void GraphLock::lock() {
  mutex_.lock();
  held = true;
}

void GraphLock::unlock() {
  held = false;
  mutex_.unlock();
  if (deferred == nullptr) return;
  const std::unique_ptr<Calls> calls(std::exchange(deferred, nullptr));
  for (const auto& call : *calls) call();
}

void GraphLock::wait() {
  std::unique_lock lock(mutex_, std::adopt_lock);
  changed_.wait(lock);
  lock.release();
}

GraphLock& graph_lock() {
  static auto* const lock = new GraphLock;
  return *lock;
}

void call_unlocked(std::function<void()> call) {
  if (!held) return call();
  if (deferred == nullptr) deferred = new Calls;
  deferred->push_back(std::move(call));
}

}  // namespace ingot::runtime

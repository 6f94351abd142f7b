#include "runtime/support/graph_lock.h"

#include <memory>
#include <utility>
#include <vector>

#include "runtime/support/spinning.h"

namespace ingot::runtime {
namespace {

using Calls = std::vector<std::function<void()>>;

// None has a destructor, so arrays can still be released while a thread ends.
constinit thread_local bool held = false;
constinit thread_local int absences = 0;
constinit thread_local Calls* deferred = nullptr;

}  // namespace

void GraphLock::lock() {
  lock_soon(mutex_);
  std::unique_lock lock(mutex_, std::adopt_lock);
  while (quiescing_ > 0 && absences == 0) changed_.wait(lock);
  lock.release();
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
  ++absent_;
  changed_.wait(lock);
  --absent_;
  if (quiescing_ > 0) notify();
  lock.release();
}

void GraphLock::quiesce() {
  std::unique_lock lock(mutex_);
  ++quiescing_;
  changed_.wait(lock, [&] { return absent_ == absences; });
  lock.release();
}

void GraphLock::resume(bool in_child) {
  quiescing_ = in_child ? 0 : quiescing_ - 1;
  // The threads that waited on the old one do not exist here.
  if (in_child) new (&changed_) std::condition_variable;
  notify();
  mutex_.unlock();
}

Unlocked::Unlocked() {
  ++absences;
  ++graph_lock().absent_;
  graph_lock().unlock();
}

Unlocked::~Unlocked() {
  GraphLock& graph = graph_lock();
  graph.lock();
  --absences;
  --graph.absent_;
  if (graph.quiescing_ > 0) graph.notify();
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

#include "runtime/support/fork.h"

#include <pthread.h>

#include <atomic>
#include <vector>

#include "runtime/support/graph_lock.h"
#include "runtime/support/spinning.h"

namespace ingot::runtime {
namespace {

constinit std::mutex listing;
constinit std::vector<BriefMutex*>* all = nullptr;
constinit std::atomic<int> depth = 0;

void before_fork() {
  graph_lock().quiesce();
  listing.lock();
  for (BriefMutex* mutex : *all) mutex->lock();
}

void after_fork(bool in_child) {
  depth += in_child;
  for (BriefMutex* mutex : *all) mutex->unlock();
  listing.unlock();
  graph_lock().resume(in_child);
}

void install_handlers() {
  [[maybe_unused]] static const int once = [] {
    all = new std::vector<BriefMutex*>;
    return pthread_atfork(before_fork, [] { after_fork(false); }, [] { after_fork(true); });
  }();
}

}  // namespace

BriefMutex::BriefMutex() {
  install_handlers();
  const std::scoped_lock lock(listing);
  all->push_back(this);
}

void BriefMutex::lock() { lock_soon(*this); }

BriefMutex::~BriefMutex() {
  const std::scoped_lock lock(listing);
  std::erase(*all, this);
}

int fork_depth() {
  install_handlers();
  return depth;
}

}  // namespace ingot::runtime

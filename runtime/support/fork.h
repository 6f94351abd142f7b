// Keeps Ingot usable in a forked child, which has none of the other threads that held its locks.
//
// Before a fork, the graph lock waits for every evaluation to end. Then each `BriefMutex` is taken.
#pragma once

#include <mutex>

namespace ingot::runtime {

/// For state that is used outside evaluations. Nothing else may be locked while it is held.
class BriefMutex : public std::mutex {
 public:
  BriefMutex();
  BriefMutex(const BriefMutex&) = delete;
  BriefMutex& operator=(const BriefMutex&) = delete;
  ~BriefMutex();

  void lock();
};

/// How many forks lie between the process that loaded Ingot and this one.
int fork_depth();

}  // namespace ingot::runtime

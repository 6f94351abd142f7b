// Spreads a launch's groups over the threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "runtime/support/threads.h"

namespace ingot::host {

struct Job {
  /// Runs the groups from `begin` up to `end`.
  void (*run)(const void* context, std::int64_t begin, std::int64_t end);
  const void* context;
  std::int64_t count;
  /// The most groups that a thread claims at a time.
  std::int64_t longest_claim = INT64_MAX;
};

/// Runs a job on up to `threads` threads, the caller's among them, in IEEE mode. It gets those that
/// no other job has, and may itself run jobs.
void run_parallel(const Job& job, int threads);

/// The same for a job of so many instructions. A long one runs in slices, between which it polls.
void run_in_slices(Job job, int threads, double work);

/// How many of `threads` so many instructions repay.
inline int useful_threads(std::int64_t work, int threads) {
  return static_cast<int>(std::min<std::int64_t>(work / runtime::least_thread_work, threads));
}

/// `run_parallel` on the useful threads, for a task that may throw, of about `work` instructions
/// for each count. The exception from the lowest range is thrown on.
void for_each_range(std::int64_t count, double work, int threads,
                    const std::function<void(std::int64_t begin, std::int64_t end)>& task);

/// Calls `task` for each number below `count`, starting them in order. It suits a few long tasks.
void for_each_in_turn(std::int64_t count, int threads,
                      const std::function<void(std::int64_t)>& task);

/// `memcpy`. A large one is shared out as a kernel's groups are, so that fresh pages are first
/// touched by the threads that will use them.
void copy_bytes(void* to, const void* from, std::int64_t bytes);

}  // namespace ingot::host

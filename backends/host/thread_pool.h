// Spreads a launch's groups over the threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

namespace ingot::host {

struct Job {
  /// Runs the groups from `begin` up to `end`.
  void (*run)(const void* context, std::int64_t begin, std::int64_t end);
  const void* context;
  std::int64_t count;
};

/// Runs a job on up to `threads` threads, the caller's among them, in IEEE mode. If the pool is
/// busy with another caller's job, this one runs on its own thread alone.
void run_parallel(const Job& job, int threads);

/// The same for a job of so many instructions. A long one runs in slices, between which it polls.
void run_in_slices(const Job& job, int threads, double work);

/// How many of `threads` so many instructions repay. A thread with less than a few microseconds of
/// them costs more than it saves.
inline int useful_threads(std::int64_t work, int threads) {
  return static_cast<int>(std::min<std::int64_t>(work / 40000, threads));
}

/// `run_parallel` on the useful threads, for a task that may throw, of about `work` instructions
/// for each count. The exception from the lowest range is thrown on.
void for_each_range(std::int64_t count, double work, int threads,
                    const std::function<void(std::int64_t begin, std::int64_t end)>& task);

}  // namespace ingot::host

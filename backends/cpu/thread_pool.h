// Spreads a launch's groups over the threads.
#pragma once

#include <cstdint>

namespace ingot::cpu {

struct Job {
  /// Runs the groups from `begin` up to `end`.
  void (*run)(const void* context, std::int64_t begin, std::int64_t end);
  const void* context;
  std::int64_t count;
};

/// Runs a job on up to `threads` threads, the caller's among them, in IEEE mode. If the pool is
/// busy with another caller's job, this one runs on its own thread alone.
void run_parallel(const Job& job, int threads);

}  // namespace ingot::cpu

#include "runtime/support/threads.h"

#include <ingot/device.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <string>

#include "jit/support/fail.h"
#include "jit/support/shape.h"
#include "runtime/support/environment.h"

namespace ingot {
namespace {

using runtime::most_threads;

std::atomic<int> thread_count = 0;

/// Version 2 keeps the quota and its period in one file, and version 1 in two.
std::optional<int> quota_in(const std::filesystem::path& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return std::min<std::int64_t>(jit::ceil_divide(quota, period), most_threads);
}

int threads_from_environment() {
  const auto text = runtime::environment("INGOT_THREADS");
  if (!text) {
    // Dask, joblib and batch systems set it, to share a machine among processes.
    const std::string levels = runtime::environment("OMP_NUM_THREADS").value_or("");
    const int limit = runtime::whole_number<int>(levels.substr(0, levels.find(','))).value_or(0);
    return std::min(runtime::available_processors(), limit > 0 ? limit : most_threads);
  }
  const int count = runtime::whole_number<int>(*text).value_or(0);
  if (count < 1 || count > most_threads) {
    fail<ArgumentError>("INGOT_THREADS is '{}', but must be a whole number from 1 to {}", *text,
                        most_threads);
  }
  return count;
}

}  // namespace

std::optional<int> runtime::cgroup_quota(const std::filesystem::path& membership,
                                         const std::filesystem::path& root) {
  std::optional<int> tightest;
  std::ifstream lines(membership);
  std::string hierarchy;
  std::string controllers;
  std::string path;
  while (std::getline(lines, hierarchy, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, path)) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      const std::optional<int> quota = quota_in(root / controllers / group);
      if (quota && (!tightest || quota < tightest)) tightest = quota;
      if (group.empty()) break;
    }
  }
  return tightest;
}

int runtime::available_processors() {
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  const int count = known ? CPU_COUNT(&allowed) : most_threads;
  return std::min(count, cgroup_quota("/proc/self/cgroup", "/sys/fs/cgroup").value_or(count));
}

int threads() {
  if (int unset = 0; thread_count.load() == unset) {
    thread_count.compare_exchange_strong(unset, threads_from_environment());
  }
  return thread_count.load();
}

void set_threads(int count) {
  if (count < 1 || count > most_threads) {
    fail<ArgumentError>("set_threads: {} is not from 1 to {}", count, most_threads);
  }
  thread_count = count;
}

}  // namespace ingot

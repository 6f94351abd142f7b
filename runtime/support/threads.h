// How many threads this process can really run.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace ingot::runtime {

inline constexpr int most_threads = 1024;
/// A thread with fewer instructions, a few microseconds of them, costs more than it saves.
inline constexpr std::int64_t least_thread_work = 40000;

/// The tightest CPU quota, rounded up to whole processors, of the process's control groups and
/// their ancestors. `membership` is /proc/self/cgroup, and `root` is /sys/fs/cgroup.
std::optional<int> cgroup_quota(const std::filesystem::path& membership,
                                const std::filesystem::path& root);

/// What the affinity mask and the control groups allow.
int available_processors();

}  // namespace ingot::runtime

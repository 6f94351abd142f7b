// How many threads this process can really run.
#pragma once

#include <filesystem>
#include <optional>

namespace ingot::runtime {

inline constexpr int most_threads = 1024;

/// The tightest CPU quota, rounded up to whole processors, of the process's control groups and
/// their ancestors. `membership` is /proc/self/cgroup, and `root` is /sys/fs/cgroup.
std::optional<int> cgroup_quota(const std::filesystem::path& membership,
                                const std::filesystem::path& root);

/// What the affinity mask and the control groups allow.
int available_processors();

}  // namespace ingot::runtime

// Where an evaluation's time goes. See docs/debugging.md.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace ingot {

namespace runtime {
class Profiler;
}

/// Launches of the same kernel on as many bytes, taken together.
struct LaunchProfile {
  /// As dumps and traces have it. Kernels that share the cache run as one, and all are named.
  std::string name = {};
  std::string expression = {};
  std::string device = {};
  /// What one launch reads and writes.
  std::int64_t bytes = 0;
  std::int64_t count = 0;
  /// For them all, on the device, without compiling.
  double seconds = 0;
  /// Their bytes in a second, over those of a large copy. In the cache it may pass 1.
  double bandwidth_share = 0;
};

struct ProfileReport {
  /// In the order in which they first ran.
  std::vector<LaunchProfile> launches;
  double planning_seconds = 0;
  double compiling_seconds = 0;
};

/// While it lives, it times this thread's launches. A GPU then waits around each.
class Profile {
 public:
  Profile();
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;
  ~Profile();

  /// So far. The first report for a device times a copy there.
  [[nodiscard]] ProfileReport report() const;

 private:
  std::unique_ptr<runtime::Profiler> profiler_;
};

/// A table, with a line for each launch.
[[nodiscard]] std::string to_string(const ProfileReport& report);

}  // namespace ingot

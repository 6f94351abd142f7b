// Which of the optional libraries the application allows, and which are there.
#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::runtime {

/// `name` is one of those that `set_disabled_libraries` takes.
bool is_library_enabled(std::string_view name);

/// A folder that is searched for vendors' libraries after the system's, such as that of a wheel.
void add_library_folder(std::string folder);
std::vector<std::string> library_folders();

/// A library without which a device still works, but more slowly.
struct OptionalLibrary {
  /// As `set_disabled_libraries` takes it, and as its makers write it.
  std::string_view name;
  std::string_view title;
  /// Whether it is installed.
  bool (*load)();
  /// What happens without it.
  std::string_view otherwise;
  std::atomic<bool> has_warned = false;

  /// For a plan that wants it. The first that must do without logs a warning.
  bool request();
  /// Such as "cuBLAS found", "cuBLAS missing" or "cuBLAS disabled".
  [[nodiscard]] std::string status() const;
};

}  // namespace ingot::runtime

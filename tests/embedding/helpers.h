#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/support/devices.h"
#include "tests/support/values.h"

namespace ingot::testing {

class TemporaryFolder {
 public:
  TemporaryFolder() { REQUIRE(mkdtemp(path_.data()) != nullptr); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "ingot-XXXXXX";
};

inline std::string contents_of(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

/// Whether a forked child finds this true, within a minute.
inline bool holds_in_child(const std::function<bool()>& claim) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    try {
      _exit(claim() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

/// `x` itself, by a kernel that no other number and no other test gives.
inline Array by_new_kernel(Array x, int number) {
  for (number += 64; number > 0; number /= 2) x = number % 2 == 0 ? (x ^ 5) ^ 5 : (x + 3) - 3;
  return x;
}

inline int unused_number() {
  static std::atomic<int> next = 0;
  return next++;
}

}  // namespace ingot::testing

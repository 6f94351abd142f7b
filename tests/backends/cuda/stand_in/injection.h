// Failures on demand: while INGOT_STAND_IN_FAIL is "cuMemAlloc_v2=2", that function returns 2.
// The name "kernel" stands for a kernel that has been queued and now runs, and "convergence" for
// the status of each of cuSOLVER's iterations.
#pragma once

#include <cstdlib>
#include <string>
#include <string_view>

namespace stand_in {

inline int injected_error(std::string_view function) {
  const char* const setting = std::getenv("INGOT_STAND_IN_FAIL");
  if (setting == nullptr) return 0;
  const std::string_view text = setting;
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || text.substr(0, equals) != function) return 0;
  return std::stoi(setting + equals + 1);
}

}  // namespace stand_in

// Makes the stand-in fail for as long as a scope lasts.
#pragma once

#include <cstdlib>

namespace ingot::testing {

class Failing {
 public:
  /// Such as "cuMemAlloc_v2=2": a function, and the error that it returns.
  explicit Failing(const char* setting) { setenv("INGOT_STAND_IN_FAIL", setting, 1); }
  Failing(const Failing&) = delete;
  Failing& operator=(const Failing&) = delete;
  ~Failing() { unsetenv("INGOT_STAND_IN_FAIL"); }
};

}  // namespace ingot::testing

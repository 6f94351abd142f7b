// Results must not depend on how the calling thread has set up its floating-point unit.
#pragma once

#include <xmmintrin.h>

namespace ingot::runtime {

/// Rounds to nearest, keeps subnormals and masks traps while it lives. Then it restores the
/// caller's mode, and the caller's exception flags too.
class IeeeMode {
 public:
  IeeeMode() : saved_(_mm_getcsr()) {
    if ((saved_ & ~flags) != standard) _mm_setcsr(standard);
  }
  IeeeMode(const IeeeMode&) = delete;
  IeeeMode& operator=(const IeeeMode&) = delete;
  ~IeeeMode() {
    if (_mm_getcsr() != saved_) _mm_setcsr(saved_);
  }

  static bool is_in_force() { return (_mm_getcsr() & ~flags) == standard; }

 private:
  static constexpr unsigned standard = 0x1f80;
  static constexpr unsigned flags = 0x3f;

  unsigned saved_;
};

}  // namespace ingot::runtime

// Arithmetic that gives up NumPy's last bits for speed.
#pragma once

namespace ingot {

/// While it lives, the operations that this thread records on float32 and float64 may be contracted
/// to fused multiply-adds, and may use looser functions. A prepared function keeps a plan for each
/// setting.
class FastMath {
 public:
  explicit FastMath(bool enabled = true);
  FastMath(const FastMath&) = delete;
  FastMath& operator=(const FastMath&) = delete;
  ~FastMath();

 private:
  bool before_;
};

}  // namespace ingot

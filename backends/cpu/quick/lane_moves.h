// The instructions of stitched code that move elements between memory and a register's lanes.
#pragma once

#include <xbyak/xbyak.h>

namespace ingot::cpu::quick {

using Assembler = Xbyak::CodeGenerator;

/// An element of 1 byte is a bool, whose lane is all zeros or all ones. One of 4 bytes takes the
/// low half of a lane of 8. The moves use rcx, r8 and r9, and need a vector of zeros at rsp.
class LaneMoves {
 public:
  LaneMoves(Assembler& assembler, int lane_bytes, bool is_one_element)
      : x_(assembler), lane_bytes_(lane_bytes), is_one_element_(is_one_element) {}

  /// Comes once before them.
  static void set_up(Assembler& x);

  void load(const Xbyak::Ymm& lanes, const Xbyak::Address& memory, int bytes) const;
  /// `spare` may be `lanes`.
  void store(const Xbyak::Address& memory, int bytes, const Xbyak::Ymm& lanes,
             const Xbyak::Ymm& spare) const;
  /// Whether `store` overwrites its spare register.
  [[nodiscard]] bool needs_spare(int bytes) const {
    return !is_one_element_ && bytes > 1 && bytes < lane_bytes_;
  }

 private:
  [[nodiscard]] bool is_wide() const { return lane_bytes_ == sizeof(double); }

  Assembler& x_;
  int lane_bytes_;
  bool is_one_element_;
};

}  // namespace ingot::cpu::quick

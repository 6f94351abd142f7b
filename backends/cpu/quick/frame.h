// Lays out a program's frame. Registers whose lives do not overlap share memory, so that a long
// kernel still fits the cache.
#pragma once

#include <vector>

#include "backends/cpu/quick/program.h"

namespace ingot::cpu::quick {

/// What a place needs in the frame.
struct Need {
  enum class Kind : std::uint8_t {
    nothing,  ///< Only stitched code sees it, in the processor's registers.
    address,  ///< It is given an address from elsewhere.
    cycle,    ///< The same, of a register with the kernel's lanes, which a block goes round.
    number,   ///< `amount` says which of the program's.
    lanes,    ///< A register, with `amount` bytes for each lane.
  };

  Kind kind;
  std::int32_t amount = 0;
};

/// Sets the program's block, homes and frame. Where it is safe, it also spares a load or a store
/// its copy: see `Step::Kind::look` and `Step::Kind::aim`.
void lay_out(Program& program, std::vector<Need>& needs);

}  // namespace ingot::cpu::quick

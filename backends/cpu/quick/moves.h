// Loops that move elements between memory and the quick path's registers.
#pragma once

#include <ingot/dtype.h>

#include <cstdint>

#include "backends/cpu/isa.h"
#include "jit/support/op.h"

namespace ingot::cpu::quick {

/// The ways to move elements of one type. Steps and places count elements.
struct Moves {
  using Strided = void (*)(void* to, std::int64_t to_step, const void* from, std::int64_t from_step,
                           int count);
  /// One side of a copy of a matrix.
  struct Side {
    std::int64_t step;
    std::int64_t row_step;
  };
  /// The two sides do not overlap.
  using Rows = void (*)(void* to, Side to_side, const void* from, Side from_side, int rows,
                        int columns);
  /// `places` is for the side that is not dense.
  using Indexed = void (*)(void* to, const void* from, const std::int64_t* places, int count);

  Strided copy;
  Rows copy_rows;
  Indexed gather;
  /// These write their elements in order.
  Indexed scatter;
  Strided accumulate;
  Indexed accumulate_at;
};

/// `op` is that of the last two.
const Moves& moves_of(Isa isa, DType type, jit::Op op = jit::Op::add);

}  // namespace ingot::cpu::quick

// The loops of a kernel, as the scheduler describes them.
#pragma once

#include <optional>
#include <vector>

#include "jit/kernel/index.h"
#include "jit/support/shape.h"

namespace ingot::jit {

struct Loop {
  enum class Mode : std::uint8_t { serial, lanes, unrolled };

  Index variable;
  Size extent;
  /// How much of the extent one group takes, or 0 for all of it.
  std::int64_t block = 0;
  Mode mode = Mode::serial;
  /// Whether the block is part of the kernel's meaning, and not the scheduler's to choose.
  bool fixed = false;
  /// In a strip, the loop that runs over the rows has this many steps for each. See
  /// "jit/schedule/strips.h".
  std::int64_t per_row = 0;

  [[nodiscard]] Size groups() const { return block == 0 ? Size(1) : ceil_divide(extent, block); }
  /// Whether every part of it that a group or a strip takes is a multiple of the lanes.
  [[nodiscard]] bool fills(int lanes) const {
    return is_multiple(extent, lanes) && block % lanes == 0 && per_row % lanes == 0;
  }
};

/// The loops that cover one box of a kernel's elements.
struct Nest {
  /// Outermost first. The axis of a scan, and then the unrolled loops, come last.
  std::vector<Loop> loops;
  /// The index of the elements, in terms of the loops' variables.
  Tuple index;
  /// If not -1, this loop and the lane loop form a tile. Reads that run along this loop in memory
  /// pass through scratch, so that both they and the stores are contiguous.
  int tile = -1;
  /// Whether the lanes spread over both loops of the tile, as a GPU's many lanes must.
  bool flat_tile = false;
  /// In a strip, the rows that the nest covers.
  std::optional<Range> rows = {};

  [[nodiscard]] Size groups() const {
    Size count = 1;
    for (const Loop& loop : loops) count *= loop.groups();
    return count;
  }
};

}  // namespace ingot::jit

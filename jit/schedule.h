// Chooses the loops of a kernel: their order, which one gets the lanes, and how they divide among
// groups. Any schedule gives the same answers, so everything here is about speed.
#pragma once

#include <vector>

#include "jit/fusion.h"
#include "jit/memory.h"

namespace ingot::jit {

struct Loop {
  enum class Mode : std::uint8_t { serial, lanes, unrolled };

  Index variable;
  std::int64_t extent;
  /// How much of the extent one group takes, or 0 for all of it.
  std::int64_t block = 0;
  Mode mode = Mode::serial;

  [[nodiscard]] std::int64_t groups() const { return block == 0 ? 1 : ceil_divide(extent, block); }
};

/// The loops that cover a group's stored nodes.
struct Nest {
  /// Outermost first. Unrolled loops come last.
  std::vector<Loop> loops;
  /// The index of the stored nodes, in terms of the loops' variables.
  Tuple index;
  /// If not -1, this loop and the lane loop form a tile. Reads that run along this loop in memory
  /// pass through scratch, so that both they and the stores are contiguous.
  int tile = -1;

  [[nodiscard]] std::int64_t groups() const;
};

struct Schedule {
  int lanes = 1;
  Nest nest;
};

/// Everything that is known of a program once it is fused.
struct Fused {
  const Graph& graph;
  const Target& target;
  Fusion& fusion;
  const Memory& memory;
};

Schedule schedule(const Fused& fused, const Group& group);

/// Whether an address is far from contiguous along `lanes`, and close to it along `across`.
bool is_transposed(const IndexAlgebra& algebra, Index address, Index lanes, Index across);

}  // namespace ingot::jit

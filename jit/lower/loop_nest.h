// Opens the loops of a schedule in a kernel, and binds their variables.
#pragma once

#include <optional>
#include <vector>

#include "jit/lower/addressing.h"
#include "jit/lower/reduction.h"

namespace ingot::jit {

/// The part of a loop that this group runs.
struct Bounds {
  Value begin;
  Value end;
};

/// The loops over a tile, and the position in it.
struct TileLoops {
  RegionId outer;
  RegionId inner;
  Value row;
  Value column;
};

/// One lane loop, of about so many steps, over a tile of at most 64 by 64 elements.
TileLoops open_flat_tile(RegionId parent, const Bounds& rows, const Bounds& columns,
                         std::int64_t steps);

/// How a lane loop may avoid a partial last step. See `Region`.
struct Endings {
  bool whole;
  bool repeated;
};

class LoopNest {
 public:
  /// `group` counts the nest's groups from 0, and the loops go in the region that defines it.
  LoopNest(const Nest& nest, Endings endings, int lanes, Value group, Addressing& addressing,
           IndexAlgebra& algebra);

  /// The region that holds the loops, and the one inside all of them.
  [[nodiscard]] RegionId outside() const { return outside_; }
  [[nodiscard]] RegionId inside() const { return inside_; }
  [[nodiscard]] const Bounds& bounds(int loop) const { return bounds_[loop]; }
  /// The lane loop, if each group runs all of it.
  [[nodiscard]] std::optional<Row> row() const { return row_; }
  /// The stored index for each step of the unrolled loops.
  [[nodiscard]] const std::vector<Tuple>& indices() const { return indices_; }

 private:
  RegionId outside_;
  RegionId inside_;
  std::optional<Row> row_;
  std::vector<Bounds> bounds_;
  std::vector<Tuple> indices_;
};

}  // namespace ingot::jit

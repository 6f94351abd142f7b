// Opens the loops of a schedule in a kernel, and binds their variables.
#pragma once

#include <vector>

#include "jit/addressing.h"
#include "jit/schedule.h"

namespace ingot::jit {

/// The part of a loop that this group runs.
struct Bounds {
  Value begin;
  Value end;
};

class LoopNest {
 public:
  /// `group` counts the nest's groups from 0, and is defined in `region`.
  LoopNest(const Nest& nest, const Target& target, int lanes, Value group, RegionId region,
           Addressing& addressing, IndexAlgebra& algebra);

  /// The region that holds the loops, and the one inside all of them.
  [[nodiscard]] RegionId outside() const { return outside_; }
  [[nodiscard]] RegionId inside() const { return inside_; }
  [[nodiscard]] const Bounds& bounds(int loop) const { return bounds_[loop]; }
  /// The stored index for each step of the unrolled loops.
  [[nodiscard]] const std::vector<Tuple>& indices() const { return indices_; }

 private:
  RegionId outside_;
  RegionId inside_;
  std::vector<Bounds> bounds_;
  std::vector<Tuple> indices_;
};

}  // namespace ingot::jit

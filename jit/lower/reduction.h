// The loops and accumulators of reductions and scans.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "jit/addressing.h"
#include "jit/schedule.h"

namespace ingot::jit {

/// The value that `op` leaves unchanged. For a sum of floats that is -0.
Value identity_of(Builder& builder, Op op, DType type);

/// The next results of a scan along `loop`, which starts from `start`. Each count of the loop has
/// these consecutive elements.
Values scan_step(RegionId loop, bool on_lanes, Op op, Value start, Values elements);

/// A reduction without loops, of its elements in order.
Value reduce_unrolled(Op op, Values elements);

/// A lane loop that visits a whole row, in one go.
struct Row {
  Index variable;
  RegionId loop;
  std::int64_t extent;
  int stage;
};

struct ReductionLoops {
  /// Outermost first.
  std::vector<RegionId> regions;
  /// The position along each axis that was asked for.
  Tuple positions;
  bool on_lanes;
};

class Reductions {
 public:
  Reductions(Builder& builder, Addressing& addressing, IndexAlgebra& algebra, const Target& target,
             int lanes)
      : builder_(builder),
        addressing_(addressing),
        algebra_(algebra),
        target_(target),
        lanes_(lanes) {}

  /// What decides whether two reductions share loops, and so a pass over their data.
  struct Key {
    RegionId parent;
    /// Reductions of one stage do not depend on each other.
    int stage;
    /// Outermost first.
    std::vector<std::int64_t> extents;
    bool joined;
    bool on_lanes;

    friend auto operator<=>(const Key&, const Key&) = default;
  };

  const ReductionLoops& loops(const Key& key);
  /// Combines `x` over the loops. `argmin` and `argmax` give the first position of the best.
  Value reduce(const ReductionLoops& loops, Op op, Value x);

  std::vector<Row> rows;

 private:
  Index open(ReductionLoops& loops, const Key& key, std::int64_t extent, bool on_lanes);
  Value find(const ReductionLoops& loops, Op op, Value x);

  Builder& builder_;
  Addressing& addressing_;
  IndexAlgebra& algebra_;
  const Target& target_;
  int lanes_;
  std::map<Key, ReductionLoops> loops_;
};

}  // namespace ingot::jit

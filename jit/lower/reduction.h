// The loops and accumulators of reductions and scans.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "jit/graph/sum_order.h"
#include "jit/lower/addressing.h"
#include "jit/schedule/schedule.h"

namespace ingot::jit {

/// The value that `op` leaves unchanged. For a sum of floats that is -0.
Value identity_of(Builder& builder, Op op, DType type);

/// The next results of a scan along `loop`, which starts from `start`. Each count of the loop has
/// these consecutive elements.
Values scan_step(RegionId loop, bool on_lanes, Op op, Value start, Values elements);

/// A reduction without loops, of its elements in order.
Value reduce_unrolled(Op op, Values elements);
/// The same, of elements that lie along these axes, with the bits that loops would give.
Value reduce_in_order(Op op, const Values& elements, Extents extents, SumOrder order);

/// A lane loop that visits a whole row, in one go.
struct Row {
  Index variable;
  RegionId loop;
  Size extent;
  int depth;
};

struct ReductionLoops {
  RegionId parent = Builder::root;
  /// Outermost first.
  std::vector<RegionId> regions;
  /// The position along each axis that was asked for.
  Tuple positions;
  bool on_lanes = false;
  /// That of the sums that use these loops, once there are any.
  std::optional<int> run = {};
  /// If it is set, the steps for which it is false must be left out.
  Value is_inside = {};
  /// If it is set and true, the one step that the loops took must be left out.
  Value is_empty = {};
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

  /// Reductions that ask for the same loops share them, and so a pass over their data.
  struct Request {
    RegionId parent;
    /// Reductions of one depth do not depend on each other.
    int depth;
    /// Outermost first.
    Sizes extents;
    /// A width of 0 leaves the order open, but for the axes that are joined.
    SumOrder order;
    bool may_use_lanes;
  };

  /// Some of the positions along an axis of this extent.
  struct Segment {
    RegionId parent;
    Value begin;
    Value end;
    Size extent;
    double usual_length;
    bool on_lanes;
  };

  const ReductionLoops& loops(const Request& request);
  const ReductionLoops& loops(const Segment& segment);
  /// Combines `x` over the loops. `argmin` and `argmax` give the first position of the best.
  Value reduce(const ReductionLoops& loops, Op op, Value x);

  std::vector<Row> rows;

 private:
  /// How the loops go through a row.
  enum class Way : std::uint8_t {
    serial,
    /// One lane loop, whose lanes are the totals.
    lanes,
    /// Each total of a sum is worked out by itself, since the lanes are taken or do not suit it.
    totals_in_turn,
    /// The same, but several at once.
    totals_on_lanes,
  };

  [[nodiscard]] Way choose_way(const Request& request, int totals) const;
  RegionId nest(ReductionLoops& loops, Code code, Value begin, Value end, double trips,
                bool whole = false);
  std::pair<Value, Value> open_blocks(ReductionLoops& loops, Size extent, int width, double& steps);
  Index open(ReductionLoops& loops, Size extent, bool on_lanes, int width);
  Value open_totals(ReductionLoops& loops, int count);
  Index open_one_total(ReductionLoops& loops, Size extent, SumOrder order, Value number);
  Value total(const ReductionLoops& loops, Op op, Value x);
  Value find(const ReductionLoops& loops, Op op, Value x);

  Builder& builder_;
  Addressing& addressing_;
  IndexAlgebra& algebra_;
  const Target& target_;
  int lanes_;
  std::map<List<std::int64_t>, ReductionLoops> loops_;
};

}  // namespace ingot::jit

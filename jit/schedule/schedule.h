// Proposes the loops of a cluster's kernel: their order, which one is spread over the lanes, and
// how they are divided among groups. Every schedule computes the same thing, but see
// "jit/graph/sum_order.h". Where there are several, each is lowered and the cheapest is kept.
//
//   cluster over [512, 1000]   ->   for i0 < 512, one or more for each group:
//                                     for i1 < 1000, on lanes: store
//
// Groups never divide a loop if each would then repeat a long reduction. So in a softmax over rows,
// whose maximum and sum depend only on i0, a group takes whole rows.
#pragma once

#include <vector>

#include "jit/fusion/survey.h"
#include "jit/schedule/domain.h"
#include "jit/schedule/nest.h"
#include "jit/schedule/tiles.h"

namespace ingot::jit {

/// How reductions become loops. One that lies in a lane loop is serial; any other takes the lanes.
struct ReductionStyle {
  /// A cheap reduction of at most this many elements has no loop.
  std::int64_t most_unrolled = 4;
  /// Whether a reduction over several axes is one loop. If not, only short inner axes share one.
  bool joined = true;
  /// Whether a reduction leaves the lanes to the reductions inside it.
  bool lanes_inside = false;
};

struct Schedule {
  int lanes = 1;
  /// Each has groups of its own, one nest after another.
  std::vector<Nest> nests;
  ReductionStyle reductions = {};
  /// Whether each step computes several rows, which share what a stencil's rows have in common.
  bool jammed = false;
  /// Whether each group of a scatter adds into bins of its own first. See
  /// "jit/schedule/work_items.h".
  bool private_bins = false;
  /// A cluster with contractions has these, and no nests.
  std::optional<Tiles> tiles = {};

  [[nodiscard]] Size groups() const;
};

/// The schedules worth trying. Where there are several, their lowered costs decide.
std::vector<Schedule> schedules(const Fused& fused, const Cluster& cluster, bool in_strips);

/// Whether a group with these domains loses nothing by computing a few rows at a time: it needs no
/// tiles, and has no long reduction for each strip to repeat.
bool suits_strips(const Fused& fused, const std::vector<Domain>& domains);

/// Whether an address is far from contiguous along `lanes`, and close to it along `across`.
bool is_transposed(const IndexAlgebra& algebra, Index address, Index lanes, Index across);

}  // namespace ingot::jit

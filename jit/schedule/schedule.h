// Chooses the loops of a kernel: their order, which one gets the lanes, and how they divide among
// groups. Any schedule computes the same thing, up to the order in which a reduction adds.
#pragma once

#include <vector>

#include "jit/domain.h"
#include "jit/nest.h"
#include "jit/survey.h"

namespace ingot::jit {

/// How reductions become loops. One that lies in a lane loop is serial; any other takes the lanes.
struct ReductionStyle {
  /// A cheap reduction of at most this many elements has no loop.
  std::int64_t most_unrolled = 4;
  /// Whether a reduction over several axes is one loop.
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
  /// Whether each group of a scatter adds into bins of its own first. See "jit/work_items.h".
  bool private_bins = false;

  [[nodiscard]] std::int64_t groups() const;
};

/// The schedules worth trying. Where there are several, their lowered costs decide.
std::vector<Schedule> schedules(const Fused& fused, const Group& group, bool in_strips);

/// Whether a group with these domains loses nothing by computing a few rows at a time: it needs no
/// tiles, and has no long reduction for each strip to repeat.
bool suits_strips(const Fused& fused, const std::vector<Domain>& domains);

/// Whether an address is far from contiguous along `lanes`, and close to it along `across`.
bool is_transposed(const IndexAlgebra& algebra, Index address, Index lanes, Index across);

}  // namespace ingot::jit

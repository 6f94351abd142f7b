// Evaluates the graph of a loop a piece at a time, so that its kernels do not depend on how many
// steps it took. "runtime/evaluate/periods.h" finds the steps.
//
// Fusing several steps saves launches and trips through memory, but takes longer to compile. So a
// piece is one step at first. Once the time that this has lost would have paid for it, a piece
// becomes 4 steps, then 16, then 64. A graph that comes again and again earns one plan for all of
// it in the same way. These are estimates from the nodes, and never timings. A short graph is not
// divided at all, unless its step is known to be a loop's.
//
// All of this needs the graph lock.
#pragma once

#include <span>
#include <vector>

#include "runtime/graph/walk.h"

namespace ingot::runtime {

/// The nodes to evaluate together, and in what order.
using Pieces = std::vector<std::vector<NodeRef>>;

/// The pieces that lead up to these results of a walk. With none, it is best evaluated whole.
Pieces pieces_for_results(const Walk& walk, std::span<const jit::NodeId> results);

/// The same for the steps that are complete, in a loop that is still going on. If `wants_all` is
/// false, a few steps may be left to fill a later piece.
Pieces pieces_so_far(const Walk& walk, bool wants_all);

}  // namespace ingot::runtime

// Chooses how each scatter happens. A scatter needs a kernel of its own, so one that replaces much
// of its base becomes a concat, which fuses. For `y[1:-1] = v` on 100 elements:
//
//   %3 = (%1 with [i0 + 1] = %2)   ->   %3: float32[1] = %1[i0]
//                                       %4: float32[1] = %1[i0 + 99]
//                                       %5: float32[100] = concat<0>(%3, %2, %4)
//
// Any other writes into memory that already holds its base. That is an input which nothing else
// needs, or else a copy. For `y[3:5] = v`:
//
//   %3 = (%1 with [i0 + 3] = %2)   ->   %3 = positive(%1), stored
//                                       %4 = (%3 with [i0 + 3] = %2)
//
// A scatter into a scatter needs no copy, if little else reads the first. What does is stored
// before the second runs. So a loop that fills an array row by row copies it once at most.
#pragma once

#include <span>

#include "jit/graph/graph.h"
#include "jit/target/target.h"

namespace ingot::jit {

/// Whether an update is so much of its array that writing the rest too costs little.
constexpr bool is_large_update(std::int64_t values, std::int64_t size) {
  return 4 * values >= size;
}

/// Into how many blocks, each with bins of its own, a scatter that adds would divide its values.
std::int64_t bin_blocks(Size values, Size bins, const Target& target);

/// Afterwards the base of each scatter is a destination, or a stored node that nothing uses later.
Graph plan_updates(const Graph& graph, const Target& target);

/// The node that says where this one overwrites an input, if it does.
const GraphNode* overwritten_by(const Graph& graph, const GraphNode& node);

/// The operands that make up what a node writes.
template <class Node>
auto written_operands(Node& node) {
  return std::span(node.operands).subspan(node.kind == NodeKind::scatter ? 1 : 0);
}

}  // namespace ingot::jit

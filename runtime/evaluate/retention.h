// Which held nodes an evaluation stores besides its results.
//
// A handle says that a value may be needed again, but people also give names to huge temporaries.
// So a held node is stored if it is
//
//   - in memory anyway or very costly, as a product, a scatter or a library's result is;
//   - small and not cheap, and the evaluation is a probe, which reads far more than it gives or
//     updates a few elements. A loop's test of convergence is one, and the values that it passes
//     are the loop's state;
//   - about to repeat work that an earlier evaluation did; or
//   - made by the same operation as state that it reads, and so is the next step's state.
//
// Only the first kind may be much larger than what it reads.
#pragma once

#include <algorithm>

#include "runtime/graph/walk.h"

namespace ingot::runtime {

/// Adds such nodes to the walk's results. It removes a view of one, which is left pending.
void store_held(Walk& walk);

/// Comes before a walk runs. It notes that the nodes which are not stored are computed once more.
void note_passes(const Walk& walk);

/// Whether a pending node computes anything, as views and sources do not.
inline bool does_work(const Node& node) {
  return node.placement() == nullptr && node.header().arity > 0 && !node.is_view();
}

/// A bit that stands for the operation that makes a node.
std::uint64_t kind_bit(const Node& node);

/// Simple instructions for each element that such a node gives, or that it reduces.
int cost_of(const Node& node);

/// The elements that an evaluated node or an iota has to offer. A broadcast adds none.
std::int64_t distinct_elements(const Node& source);

/// The elements of the largest array beneath a node, from those beneath its operands so far and
/// those beneath the next. What is joined counts as one array.
inline std::int64_t reads_with(const Node& node, std::int64_t so_far, std::int64_t next) {
  return node.kind() == jit::NodeKind::concat ? std::min(so_far + next, node.size())
                                              : std::max(so_far, next);
}

/// Whether it is much larger than that, as an outer product is.
inline bool is_swollen(const Node& node, std::int64_t largest_read) {
  return node.size() > 2 * largest_read;
}

}  // namespace ingot::runtime

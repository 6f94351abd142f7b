// Chooses how each scatter happens. One that replaces much of its base becomes a concat, which
// fuses. Any other writes into memory that already holds the base: a dead input, or a copy.
#pragma once

#include "jit/fusion.h"
#include "jit/graph.h"
#include "jit/target.h"

namespace ingot::jit {

/// Whether an update is so much of its array that writing the rest too costs little.
constexpr bool is_large_update(std::int64_t values, std::int64_t size) {
  return 4 * values >= size;
}

/// Afterwards the base of each scatter is a destination, or a stored node that nothing else uses.
Graph plan_updates(const Graph& graph, const Target& target);

/// If a kernel would read an input that a scatter or an assignment has overwritten, marks all that
/// they write to be stored first and returns true.
bool separate_overlaps(Graph& graph, const Fusion& fusion);

}  // namespace ingot::jit

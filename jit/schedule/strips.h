// The steps of a stencil on a large array would each go through main memory. But a row of one step
// needs only nearby rows of the step before. So a run of such clusters becomes a chain, which goes
// through its rows a strip at a time, and what passes between its links stays in one core's cache.
//
//   cluster 1: %1 = exp(input0)                 strip 1: rows 0-11 of %1, then rows 0-9 of %4
//   cluster 2: %4 = %1[i0] + %1[i0 + 2]    ->   strip 2: rows 10-21 of %1, then rows 10-19 of %4
//
// Neighbouring strips repeat the rows at their edges, by at most 30% of the work, so none waits for
// another. Where a result has such rows, both write the same values to them. Storing is cheap in a
// chain, so there fusion stores what it would otherwise compute again.
#pragma once

#include <vector>

#include "jit/fusion/chain.h"
#include "jit/fusion/fusion.h"

namespace ingot::jit {

/// Fuses the graph, and finds its chains. It marks the nodes that overlaps force into memory.
Fusion fuse_into_chains(Graph& graph, const Target& target);

/// The axis whose steps are a cluster's rows: the slowest in memory.
int row_axis(const Cluster& cluster);

}  // namespace ingot::jit

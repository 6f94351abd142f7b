// Common subexpression elimination. Recording an operation does no searching, so that it stays
// cheap, and equal subexpressions arrive as separate nodes. This merges them, so that they are
// computed and stored once.
//
//   %1 = exp(%0)            %1 = exp(%0)
//   %2 = exp(%0)       ->   %2 = add(%1, %1)
//   %3 = add(%1, %2)
#pragma once

#include "jit/graph/graph.h"

namespace ingot::jit {

/// Afterwards no two nodes are equal, except that each result is a node of its own.
Graph eliminate_common_subexpressions(const Graph& graph);

}  // namespace ingot::jit

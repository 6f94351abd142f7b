// Building a graph does no searching, so equal subexpressions arrive as separate nodes. This pass
// merges them, so that they are computed, and stored, once.
#pragma once

#include "jit/graph.h"

namespace ingot::jit {

/// Afterwards no two nodes are equal, except that each result is a node of its own.
Graph simplify(const Graph& graph);

}  // namespace ingot::jit

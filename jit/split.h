// A long reduction or scan becomes two levels: the results of its blocks, and then their
// combination. That gives a device enough groups when there are few outputs, and lets a reduction
// down columns read memory a few rows at a time. Blocks depend on shapes and the target alone, so
// results never depend on the number of threads.
#pragma once

#include "jit/graph.h"
#include "jit/target.h"

namespace ingot::jit {

Graph split_long_axes(const Graph& graph, const Target& target);

}  // namespace ingot::jit

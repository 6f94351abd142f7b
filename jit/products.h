// A matrix product that is small, is bound by memory, or has no library on the target becomes a
// multiplication and a sum, which fuse with their neighbours.
#pragma once

#include "jit/graph.h"
#include "jit/target.h"

namespace ingot::jit {

Graph generate_products(const Graph& graph, const Target& target);

}  // namespace ingot::jit

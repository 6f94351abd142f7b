// Moves a slice down through the elementwise nodes that are computed only for it. One kernel would
// skip the other elements anyway, but a chain that takes several would store them all in between.
#pragma once

#include "jit/graph.h"

namespace ingot::jit {

Graph narrow_to_slices(const Graph& graph);

}  // namespace ingot::jit

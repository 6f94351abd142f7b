// Moves a slice below the elementwise nodes that are computed only for it. One kernel would skip
// the other elements anyway, but a computation that takes several kernels would store them all in
// between.
//
//   %1: float32[1000] = exp(%0)   ->   %1: float32[10] = %0[i0]
//   %2: float32[10] = %1[i0]           %2: float32[10] = exp(%1)
#pragma once

#include "jit/graph/graph.h"

namespace ingot::jit {

Graph narrow_to_slices(const Graph& graph);

}  // namespace ingot::jit

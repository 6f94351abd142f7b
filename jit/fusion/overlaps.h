// Keeps a kernel from reading memory that an update has already overwritten. In `x[1:] = x[:-1]`,
// one step would read the element that the step before it wrote. So the value is stored first:
//
//   %2 = positive(%1)                 %2 = positive(%1), stored
//   %3 = (%0 with [i0] = %2)     ->   %3 = (%0 with [i0] = %2)
//
// A kernel that reads just the element that it is about to write needs no such step.
#pragma once

#include "jit/fusion/fusion.h"

namespace ingot::jit {

/// If a kernel would read an input that a scatter or an assignment has overwritten, this marks all
/// that they write to be stored first, and returns true. The graph must then be fused again.
bool separate_overlaps(Graph& graph, const Fusion& fusion);

}  // namespace ingot::jit

// Makes a long reduction or scan two levels: the results of its blocks, and then their combination.
// That gives a device enough groups when there are few outputs, and lets a reduction down columns
// read memory a few rows at a time. For the sum of 65,536 elements:
//
//   %1: float32[1] = reduce<add, 0>(%0)   ->   %1: float32[4, 16384] = %0[16384*i0 + i1]
//                                              %2: float32[4, 1] = reduce<add, 1>(%1)
//                                              %3: float32[4] = %2[i0, 0]
//                                              %4: float32[4] = positive(%3), stored
//                                              %5: float32[1] = reduce<add, 0>(%4)
//
// Blocks depend on shapes and the target alone, so results never depend on the number of threads.
#pragma once

#include "jit/graph/graph.h"
#include "jit/target/target.h"

namespace ingot::jit {

Graph split_long_axes(const Graph& graph, const Target& target);

}  // namespace ingot::jit

// Stores a small operand at its broadcast size, where that lets the lanes of a sum load it whole.
//
// The lanes of a sum over short axes run across all of them ("jit/graph/sum_order.h"). An operand
// that varies along only some of those would be gathered lane by lane, after a division:
//
//   %1: float32[21] = input1                    %2: float32[1, 21, 21] = %1[i2], stored
//   %2: float32[9000, 21, 21] =            ->   %3: float32[9000, 21, 21] =
//       multiply(%0, %1)                            multiply(%0, %2)
//   %3 = reduce<add, 1, 2>(%2)                  %4 = reduce<add, 1, 2>(%3)
#pragma once

#include "jit/graph/graph.h"
#include "jit/target/target.h"

namespace ingot::jit {

Graph spread_small_operands(const Graph& graph, const Target& target);

}  // namespace ingot::jit

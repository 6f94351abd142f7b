// Chooses how each matrix product runs, by a fixed rule of its shape, its type and the target.
//
// Most become contractions ("jit/passes/contractions.h"), which kernels compute in tiles.
//
// A target that has no instruction for blocks calls its library for large products, and every
// target does for complex ones. A product that is tiny, or is bound by memory, becomes a
// multiplication and a sum:
//
//   %2: float32[2, 4] = matmul(%0, %1)   ->   %2: float32[2, 3, 4] = %0[i0, i1]
//                                             %3: float32[2, 3, 4] = %1[i1, i2]
//                                             %4: float32[2, 3, 4] = multiply(%2, %3)
//                                             %5: float32[2, 1, 4] = reduce<add, 1>(%4)
//                                             %6: float32[2, 4] = %5[i0, 0, i1]
//
// Where the library takes narrow factors, it reads them from before their conversion:
//
//   float16(matmul(float32(a), float32(b)))   ->   matmul(a, b)
//   matmul(int32(a), int32(b))                ->   matmul(pad(a), pad(b.T))[:, :columns]
#pragma once

#include "jit/graph/graph.h"
#include "jit/target/target.h"

namespace ingot::jit {

Graph generate_products(const Graph& graph, const Target& target);

}  // namespace ingot::jit

// Chooses how each matrix product runs.
//
// One that is small, is bound by memory, or has no library on the target becomes a multiplication
// and a sum, which fuse with their neighbours:
//
//   matmul(a, b)  ->  sum(a[i, k, _] * b[_, k, j], k)
//
// Where the library takes narrow factors, it reads them from before their conversion:
//
//   float16(matmul(float32(a), float32(b)))  ->  matmul(a, b)
//   matmul(int32(a), int32(b))               ->  matmul(pad(a), pad(b'))[:, :columns]
#pragma once

#include "jit/graph.h"
#include "jit/target.h"

namespace ingot::jit {

Graph generate_products(const Graph& graph, const Target& target);

}  // namespace ingot::jit

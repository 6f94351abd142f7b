// Some targets have no library for Fourier transforms, and a trip to the host would cost more than
// the transform. There it becomes views and arithmetic, with one stored round for each small factor
// of its length. With w(k) = exp(-2 pi i k / 12), for 12 samples:
//
//   y = fft(x)   ->   s[q, m] = sum over t < 4 of w(3 t q) x[3 t + m]           q < 4, m < 3
//                     y[4 q + k] = sum over t < 3 of w(t (4 q + k)) s[k, t]     q < 3, k < 4
//
// A length with a large prime factor becomes a convolution, of a length that has none.
#pragma once

#include "jit/graph/graph.h"
#include "jit/target/target.h"

namespace ingot::jit {

Graph generate_transforms(const Graph& graph, const Target& target);

}  // namespace ingot::jit

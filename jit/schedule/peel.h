// Cuts a cluster's elements into boxes at the boundaries of its concats. In a large box each concat
// is just one of its operands, so the interior of a stencil needs no masks or clamps.
//
//   for i < 1000: y[i] = concat(a, b)[i]   ->   for i < 999: y[i] = a[i]
//                                               y[999] = b[0]
//
// Each box is another copy of the kernel's code, so thin borders are left whole, and choose their
// operands as they run.
#pragma once

#include <vector>

#include "jit/schedule/domain.h"

namespace ingot::jit {

/// Inner loops with at most this many elements in all, such as colour channels, are unrolled.
inline constexpr std::int64_t most_unrolled = 4;

/// Domains that cover the cluster once, the largest first.
std::vector<Domain> peel(const Fused& fused, const Cluster& cluster);

}  // namespace ingot::jit

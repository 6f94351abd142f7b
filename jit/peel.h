// Cuts a kernel's elements into boxes at the boundaries of its concats. In a large box each concat
// is just one of its operands, so the interior of a stencil has no masks or clamps. Thin borders
// are left whole, and choose their operands as they run.
#pragma once

#include <vector>

#include "jit/domain.h"

namespace ingot::jit {

/// Domains that cover the group once, the largest first.
std::vector<Domain> peel(const Fused& fused, const Group& group);

}  // namespace ingot::jit

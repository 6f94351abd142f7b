// Writes a graph's op in terms of the primitives that kernels have. Rules such as "division by zero
// gives 0" are expanded once, here and in "jit/scalar/rules.h", so that a back end only translates.
#pragma once

#include "jit/kernel/builder.h"
#include "jit/target/target.h"

namespace ingot::jit {

/// `op` on real operands of element type `from`, giving `to`. Values are in their machine types.
Value expand(Op op, DType from, DType to, const Values& operands, const Target& target);

}  // namespace ingot::jit

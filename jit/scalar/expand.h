// Graph ops in terms of primitives. Rules such as "division by zero gives 0" are written here once,
// so that a back end only translates.
#pragma once

#include "jit/builder.h"
#include "jit/target.h"

namespace ingot::jit {

/// `op` on real operands of element type `from`, giving `to`. Values are in their machine types.
Value expand(Op op, DType from, DType to, const Values& operands, const Target& target);

}  // namespace ingot::jit

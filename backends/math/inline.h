// The common math functions as kernel IR, so that they fuse with their neighbours.
#pragma once

#include "jit/kernel/builder.h"

namespace ingot::math {

/// A `Target::expand_math` for processors with FMA.
jit::Value expand_math(jit::Op op, const jit::Values& operands);

}  // namespace ingot::math

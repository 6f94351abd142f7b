// What a kernel costs to run, read from its IR.
#pragma once

#include "jit/builder.h"
#include "jit/target.h"

namespace ingot::jit {

/// Roughly the machine instructions of one group.
double group_cost(const BuiltKernel& built, const Target& target);

}  // namespace ingot::jit

// What a kernel costs to run, read from its IR.
#pragma once

#include "jit/builder.h"
#include "jit/target.h"

namespace ingot::jit {

/// Roughly the machine instructions of one group.
double group_cost(const BuiltKernel& built, const Target& target);

/// How many of a launch's groups can be counted on to run side by side.
double groups_at_once(std::int64_t groups, int lanes, const Target& target);

}  // namespace ingot::jit

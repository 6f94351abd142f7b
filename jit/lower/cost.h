// Estimates what a kernel costs to run, by adding up its IR. That is how one of a cluster's
// schedules is chosen: for the sums of short rows, lanes across the rows beat lanes that are mostly
// idle along them. Nothing is timed, so the choice is the same at every run.
#pragma once

#include "jit/kernel/builder.h"
#include "jit/target/target.h"

namespace ingot::jit {

/// Roughly the machine instructions of one group.
double group_cost(const BuiltKernel& built, const Target& target);

/// A factor of 1 or more against a kernel that would be slow to compile. LLVM's time grows quickly
/// with the loads and stores that go lane by lane.
double compiling_penalty(const Kernel& kernel, const Target& target);

/// How many of a launch's groups can be counted on to run side by side.
double groups_at_once(std::int64_t groups, int lanes, const Target& target);

}  // namespace ingot::jit

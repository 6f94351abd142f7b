// A model of how a plan's kernels divide among the cores of a processor. It counts instructions,
// and knows nothing of caches or of the time that threads take to meet.
#pragma once

#include <string>

#include "jit/plan/plan.h"

namespace ingot::jit {

/// One line with the instructions of all the kernels, those of the busiest core in each launch or
/// chain, and the bytes that reach memory. Library calls are only counted.
std::string describe_division(const Plan& plan, int cores);

}  // namespace ingot::jit

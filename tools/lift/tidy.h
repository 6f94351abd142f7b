// The last steps of writing a routine.
#pragma once

#include "jit/routine/routine.h"

namespace ingot::lift {

/// Reads the original in place of each copy that is never changed, for as long as the two are
/// equal.
void skip_copies(jit::Routine& routine);

/// Drops the assignments that no result depends on, such as the flags of jumps that never happen.
void drop_unused(jit::Routine& routine);

/// Makes each local start with an assignment in the innermost block that holds all its uses.
void declare_variables(jit::Routine& routine);

}  // namespace ingot::lift

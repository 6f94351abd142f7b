// A loop as one step of a plan. Its body is traced to plans of its own. A step allocates
// nothing, and finds each item of a sequence by moving a pointer.
//
// A node has one result, so all of the loop's lie side by side in an array of words.
#pragma once

#include "dsl/control/loop.h"

namespace ingot::dsl {

Arrays run_in_plan(const Loop& loop, const Arrays& operands);

}  // namespace ingot::dsl

// Fast math records other nodes than the exact operations would. So every cache tells the two apart
// by its usual key, every back end has it, and derivatives follow.
#pragma once

#include <ingot/array.h>

#include <optional>
#include <span>

#include "jit/support/op.h"

namespace ingot::dsl {

inline constinit thread_local bool is_fast_math = false;

/// A quicker form of the op, if it has one for these operands.
std::optional<Array> loosely(jit::Op op, std::span<const Operand> operands);

}  // namespace ingot::dsl

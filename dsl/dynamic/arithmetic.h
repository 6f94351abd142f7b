// Arithmetic between host numbers. It is Python's, not the kernels': integers never wrap, and
// dividing by zero is an error.
#pragma once

#include "dsl/dynamic/value.h"
#include "jit/support/op.h"

namespace ingot::dynamic {

/// `op` belongs to an infix operator that takes numbers of these kinds, and is not a comparison.
Value calculate(jit::Op op, const Value& a, const Value& b);

/// Exact between an integer and a float.
bool compare(jit::Op op, const Value& a, const Value& b);

}  // namespace ingot::dynamic

// Joins many arrays by copying each into its place at once. One kernel for all of them would take
// longer to compile than the copies take to run, and would be of no use for any other count.
#pragma once

#include <ingot/array.h>

#include <span>

namespace ingot::dsl {

/// As `join`, for a result of this shape. It evaluates the arrays.
Array assemble(std::span<const Array> arrays, int axis, const Shape& shape);

}  // namespace ingot::dsl

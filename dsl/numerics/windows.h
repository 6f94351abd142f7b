// Reductions over every window along an axis, at a cost that hardly grows with the window. Each
// result combines only its own window's elements, so a sum does not drift and a NaN stays local.
#pragma once

#include <ingot/array.h>

#include "jit/support/op.h"

namespace ingot::dsl {

/// For each place where `size` elements fit. `op` is `add`, `minimum` or `maximum`, in the type of
/// `x`, which is real and no 16-bit float.
Array over_windows(jit::Op op, const Array& x, int axis, std::int64_t size);

}  // namespace ingot::dsl

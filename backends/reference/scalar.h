// What each op means for one element, in the plainest terms: integers are exact until they are
// stored, and functions are the C library's at a higher precision.
#pragma once

#include <ingot/dtype.h>

#include <cstddef>
#include <span>

#include "jit/support/op.h"

namespace ingot::reference {

/// Whether a back end may round the op in its own way. Every other op has the same bits on all.
bool rounds_freely(jit::Op op, DType type);

/// Writes `op` of the operands, which are of type `from` but for a condition, to `out`, of type
/// `to`.
void apply(jit::Op op, DType from, DType to, std::span<const std::byte* const> operands,
           std::byte* out);

}  // namespace ingot::reference

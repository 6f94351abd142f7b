// Divides vectors of integers, which no SIMD unit does.
//
// Each way multiplies by something that depends on the divisor alone, so that division by one
// number leaves the loop. Bytes take the high half of `(a + 1) * (65535 / b)`. Wider integers
// truncate
// `(a + 0.5) * (1 / b)`, which is at least `0.5 / b` from any integer, in a float that errs by
// less.
#pragma once

#include "backends/cpu/ir.h"

namespace ingot::cpu {

/// C's `/`, of two scalars or two vectors.
Llvm quotient(Ir& ir, DType type, Llvm a, Llvm b);

}  // namespace ingot::cpu

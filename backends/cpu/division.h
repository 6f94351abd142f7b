// Divides vectors of integers, which no SIMD unit does.
//
// Each way multiplies by something that depends on the divisor alone, so that division by one
// number leaves the loop. The wider way is at least `0.5 / b` from any integer, and is worked out
// in a float that errs by less.
//
//   bytes             (a + 1) * (65535 / b) >> 16
//   wider integers    trunc((a + 0.5) * (1 / b))
#pragma once

#include "backends/cpu/ir.h"

namespace ingot::cpu {

/// C's `/`, of two scalars or two vectors.
Llvm quotient(Ir& ir, DType type, Llvm a, Llvm b);

}  // namespace ingot::cpu

// The math functions that kernels call instead of inlining.
#pragma once

#include <ingot/dtype.h>

#include <cstdint>

#include "backends/cpu/isa.h"
#include "jit/support/op.h"

namespace ingot::cpu {

/// Computes `count` results from as many operands. Unary functions ignore `b`, and binary ones `c`.
/// The pointers have no alignment.
using LibraryFunction = void (*)(void* out, const void* a, const void* b, const void* c,
                                 std::int32_t count);

/// For `fma` and each op where `jit::is_library_function` holds, in float32 or float64.
LibraryFunction library_function(jit::Op op, DType type, Isa isa);

}  // namespace ingot::cpu

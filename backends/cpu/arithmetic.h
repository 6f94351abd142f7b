// The primitive ops in LLVM IR, on scalars and vectors alike.
#pragma once

#include <span>
#include <string>

#include "backends/cpu/ir.h"
#include "backends/cpu/isa.h"
#include "backends/cpu/math_library.h"
#include "jit/support/op.h"

namespace ingot::cpu {

/// `op` on operands of type `from`, but for a condition, giving `to`.
Llvm emit_op(Ir& ir, Isa isa, jit::Op op, DType from, DType to, std::span<const Llvm> operands);

/// The symbol under which kernels call a `library_function`.
std::string library_symbol(jit::Op op, DType type);
/// For `fma` and each op where `jit::is_library_function` holds, in float32 or float64.
LibraryFunction* library_function(jit::Op op, DType type);

}  // namespace ingot::cpu

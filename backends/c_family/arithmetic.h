// Constants and primitive ops as C expressions, free of undefined behaviour.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backends/c_family/prelude.h"
#include "jit/support/op.h"

namespace ingot::c_family {

/// Safe to use as an operand, without parentheses.
std::string literal(Prelude& prelude, DType type, std::uint64_t bits);

/// `op` on `x`, which are names or literals of type `from`.
std::string expression(Prelude& prelude, jit::Op op, DType from, DType to,
                       const std::vector<std::string>& x);

/// C's binary operator for `op`, or an empty string.
std::string_view symbol_of(jit::Op op);

}  // namespace ingot::c_family

// Which ops give the same bits on every back end.
#pragma once

#include "jit/support/op.h"
#include "jit/support/types.h"

namespace ingot::testing {

/// Whether a back end may round the op in its own way. The tests of "tests/backends/math" bound
/// the errors of these, and every other op is compared with the reference bit for bit.
constexpr bool rounds_freely(jit::Op op, DType type) {
  using enum jit::Op;
  switch (op) {
      // clang-format off
    case rsqrt: case cbrt: case hypot: case exp: case exp2: case expm1:
    case log: case log1p: case log2: case log10: case logaddexp: case sigmoid:
    case sin: case cos: case tan: case asin: case acos: case atan: case atan2:
    case sinh: case cosh: case tanh: case asinh: case acosh: case atanh:
    case erf: case erfc: case lgamma:
      // clang-format on
      return true;
    case pow: return jit::kind_of(type) > jit::Kind::integer;
    default: return false;
  }
}

}  // namespace ingot::testing

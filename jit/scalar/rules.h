// What each elementwise op means to the compiler: its expansion into primitives, and its
// derivative. Both stand in one row of the table in rules.cc, and serve every back end.
//
//   reciprocal(x)   expands to   1 / x   and has the derivative   -(y * y), where y is its result
#pragma once

#include <optional>
#include <span>
#include <utility>

#include "jit/kernel/builder.h"
#include "jit/scalar/expression.h"
#include "jit/target/target.h"

namespace ingot::jit {

/// `op` on integers, or on float32 or float64 values, in terms of primitives.
Value expand_integer(Op op, const Values& operands, const Target& target);
Value expand_float(Op op, const Values& operands, const Target& target);

/// Steps the bits of `from` toward `to`. The comparisons use the values, which may be wider.
Value next_after(Value from_bits, Value to_bits, Value from, Value to);

struct Partial {
  Partial(Expression factor, std::optional<Expression> where = {})
      : factor(std::move(factor)), where(std::move(where)) {}

  Expression factor;
  /// Elsewhere the operand has no effect at all, even if its own derivative is NaN.
  std::optional<Expression> where;
};

/// The derivative of `y = op(x...)` by operand `k`, for graphs and for routines alike. It is
/// nothing where it is 0 everywhere, as that of `floor` is.
std::optional<Partial> partial(Op op, int k, std::span<const Expression> x, const Expression& y);

}  // namespace ingot::jit

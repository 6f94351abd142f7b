// The derivative of each elementwise op on floats, for graphs and for routines alike.
#pragma once

#include <optional>
#include <span>

#include "jit/routine/routine.h"

namespace ingot::jit {

struct Partial {
  Expression factor;
  /// Elsewhere the operand has no effect at all, even if its own derivative is NaN.
  std::optional<Expression> where = {};
};

/// Of `y = op(x...)` by operand `k`. Nothing where it is 0 everywhere, as that of `floor` is.
std::optional<Partial> partial(Op op, int k, std::span<const Expression> x, const Expression& y);

}  // namespace ingot::jit

// The types that reductions and scans work in.
#pragma once

#include <ingot/array.h>
#include <ingot/elementwise.h>

#include <string_view>

#include "dsl/core/promotion.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::dsl {

/// The default type of a sum or a product.
constexpr DType total_type(DType type) {
  if (jit::kind_of(type) >= jit::Kind::floating) return type;
  return jit::is_unsigned(type) ? uint64 : int64;
}

/// The type of a mean.
constexpr DType fraction_type(DType type) {
  return jit::kind_of(type) < jit::Kind::floating ? float64 : type;
}

/// `astype`, with errors that name `caller`.
inline Array converted(std::string_view caller, const Array& x, DType type) {
  if (type == bool_) return astype(x, type);
  return wrap(convert(caller, x, type, node_of(x).device()));
}

/// 16-bit floats accumulate in float32.
inline Array widened(const Array& x) { return jit::is_half(x.dtype()) ? astype(x, float32) : x; }

inline void check_ordered(std::string_view caller, const Array& x) {
  if (jit::is_complex(x.dtype())) {
    fail<TypeError>("{}: not defined for {}; take real() or abs() first", caller,
                    to_string(x.dtype()));
  }
}

}  // namespace ingot::dsl

// Numbers of twice a float's precision, as the sum of two floats.
#pragma once

#include "backends/math/floats.h"

namespace ingot::math {

/// `low` is no more than a few ulp of `high`, unless a function says otherwise.
struct Pair {
  Value high;
  Value low;
};

inline Pair exact_sum(Value a, Value b) {
  const Value sum = a + b;
  const Value part = sum - a;
  return {sum, (a - (sum - part)) + (b - part)};
}

/// The same, for an `a` that is 0 or at least as large as `b`.
inline Pair ordered_sum(Value a, Value b) {
  const Value sum = a + b;
  return {sum, b - (sum - a)};
}

inline Pair exact_product(Value a, Value b) {
  const Value product = a * b;
  return {product, fma(a, b, 0 - product)};
}

inline Pair operator+(Pair a, Pair b) {
  const auto [sum, error] = exact_sum(a.high, b.high);
  return {sum, error + (a.low + b.low)};
}

inline Pair operator*(Pair a, Pair b) {
  const auto [product, error] = exact_product(a.high, b.high);
  return {product, fma(a.high, b.low, fma(a.low, b.high, error))};
}

inline Pair operator/(Pair a, Pair b) {
  const Value inverse = 1 / b.high;
  const Value quotient = a.high * inverse;
  const Value rest = fma(0 - quotient, b.low, fma(0 - quotient, b.high, a.high) + a.low);
  return {quotient, rest * inverse};
}

inline Pair sqrt(Pair x) {
  const Value root = apply(jit::Op::sqrt, x.high);
  return {root, select(root > 0, (fma(0 - root, root, x.high) + x.low) / (root + root), 0)};
}

/// `exp(x) = 2^n (1 + excess)`, for an `x` that is at most a little beyond overflow or underflow.
struct Exponential {
  Whole n;
  Value excess;

  explicit Exponential(Pair x);
  /// `factor * 2^n`.
  [[nodiscard]] Value scaled(Value factor) const;
};

/// `log(x)` to about 2^-65 of itself, for a positive, normal float64.
Pair long_log(Value x);
/// `log(x)` in a float's precision, for a positive, normal `x`.
Value log(Pair x);

}  // namespace ingot::math

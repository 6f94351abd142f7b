// What the inline functions share: the layout of a float, polynomials, and the way out for rare
// arguments. All of it maps to AVX2, which cannot convert 64-bit integers or shift in their sign.
#pragma once

#include <limits>
#include <span>
#include <type_traits>

#include "jit/kernel/value.h"

namespace ingot::math {

using jit::Value;
using Coefficients = std::span<const double>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The first choice if `x` is float32, and the second if it is float64.
template <class T = double>
T by_type(Value x, std::type_identity_t<T> for_float32, std::type_identity_t<T> for_float64) {
  return x.type() == float32 ? for_float32 : for_float64;
}

inline int fraction_bits(Value x) { return by_type<int>(x, 23, 52); }
inline int exponent_bias(Value x) { return by_type<int>(x, 127, 1023); }
inline double smallest_normal(Value x) { return by_type(x, 0x1p-126, 0x1p-1022); }

/// The bits of a float, unsigned.
Value to_bits(Value x);
/// `magnitude`, negated if `x` has its sign bit set. Cheaper than `copysign`.
Value with_sign_of(Value magnitude, Value x);

// One instruction each. A NaN in `x` is kept.
inline Value at_most(Value x, double limit) { return select(limit < x, limit, x); }
inline Value at_least(Value x, double limit) { return select(x < limit, limit, x); }

/// Whether `x` is NaN or not in [`low`, `high`), for positive limits.
Value outside(Value x, double low, double high);

/// A whole number in two forms.
struct Whole {
  Value number;
  Value bits;  ///< Its low bits are those of the number plus the offset, in two's complement.
};

/// The whole number nearest to `x * factor`, if that is far below 2^`fraction_bits`.
Whole nearest_whole(Value x, double factor, int offset = 0);

/// The float whose exponent field is the low bits of `bits`.
Value power_of_two(Value bits);

/// A constant as the sum of two numbers of one float type.
struct Split {
  double high;
  double low;
};

Split split(Value model, long double constant);

Value polynomial(Value x, Coefficients coefficients);

/// `usual`, but a NaN in `x` is kept as it is. Otherwise its sign could depend on how a compiler
/// had arranged the arithmetic.
inline Value unless_nan(Value x, Value usual) {
  return select(x != x, x, usual);
}  // NOLINT(*-redundant-expression)

/// `usual`, but the library's `op` of `operands` in the lanes where `rare` holds.
Value or_library(Value usual, Value rare, jit::Op op, const jit::Values& operands);

}  // namespace ingot::math

/// The polynomial of that name in "backends/math/coefficients.h", for the type of `x`.
#define INGOT_POLYNOMIAL(name, x) \
  polynomial(x,                   \
             by_type<Coefficients>(x, coefficients::name##_float32, coefficients::name##_float64))

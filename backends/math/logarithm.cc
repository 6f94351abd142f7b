// The logarithms, and float32 powers. All write x as 2^e (1 + f), and use
// log(1 + f) = 2 atanh(s) with s = f / (2 + f).
#include <cmath>
#include <limits>
#include <numbers>

#include "backends/math/coefficients.h"
#include "backends/math/functions.h"

namespace ingot::math {
namespace {

using jit::Op;
using std::numbers::ln2;

struct Decomposition {
  Value exponent;
  Value exponent_field;  ///< The bits of 2^`exponent`.
  Value mantissa;        ///< Between the square roots of 1/2 and 2.
};

/// For a positive, normal `x`.
Decomposition decompose(Value x) {
  const Value one = to_bits(like(x, 1));
  const Value moved = to_bits(x) + (one - to_bits(like(x, std::numbers::sqrt2 / 2)));
  const Value field = moved & to_bits(like(x, infinity));
  const double shifter = std::ldexp(1.0, fraction_bits(x));
  const Value shifted = bitcast((moved >> fraction_bits(x)) | to_bits(like(x, shifter)), x.type());
  return {shifted - (shifter + exponent_bias(x)), field,
          bitcast(to_bits(x) - field + one, x.type())};
}

/// `log(1 + f)` is `f + s * slope`.
struct Logarithm {
  Value s;
  Value slope;
};

Logarithm log_near_one(Value f) {
  const Value s = f / (2 + f);
  const Value square = s * s;
  return {s, fma(square, INGOT_POLYNOMIAL(log, square), -f)};
}

/// `log(1 + f) * factor + extra`, for a small `extra`.
Value scaled_log(Value f, long double factor, Value extra = {}) {
  const auto [high, low] = split(f, factor);
  const auto [s, slope] = log_near_one(f);
  return fma(f, high, fma(s * slope, high, extra ? fma(f, low, extra) : f * low));
}

Value unless_special(Value usual, Op op, Value x) {
  return or_library(usual, outside(x, smallest_normal(x), infinity), op, {x});
}

}  // namespace

Value log(Value x) {
  const Decomposition parts = decompose(x);
  const Value f = parts.mantissa - 1;
  const auto [s, slope] = log_near_one(f);
  return unless_special(fma(parts.exponent, ln2, fma(s, slope, f)), Op::log, x);
}

Value log2(Value x) {
  const Decomposition parts = decompose(x);
  const Value fraction = scaled_log(parts.mantissa - 1, std::numbers::log2e_v<long double>);
  return unless_special(parts.exponent + fraction, Op::log2, x);
}

Value log10(Value x) {
  constexpr auto log10e = std::numbers::log10e_v<long double>;
  const auto [high, low] = split(x, std::numbers::ln2_v<long double> * log10e);
  const Decomposition parts = decompose(x);
  const Value fraction = scaled_log(parts.mantissa - 1, log10e, parts.exponent * low);
  return unless_special(fma(parts.exponent, high, fraction), Op::log10, x);
}

// `1 + x` only chooses the exponent: f = (1 + x) / 2^e - 1 comes from `x` itself.
Value log1p(Value x) {
  const Value sum = 1 + x;
  const Decomposition parts = decompose(sum);
  const Value one = to_bits(like(x, 1));
  const Value inverse = bitcast(one + one - parts.exponent_field, x.type());
  const Value f = fma(x, inverse, inverse - 1);
  const auto [s, slope] = log_near_one(f);
  const auto [high, low] = split(x, std::numbers::ln2_v<long double>);
  const Value result = fma(parts.exponent, high, f + fma(s, slope, parts.exponent * low));
  return or_library(with_sign_of(abs(result), x),
                    outside(sum, smallest_normal(x), 1 / smallest_normal(x)), Op::log1p, {x});
}

// 2^(y log2|x|) in float64, whose spare bits absorb the error that the exponential magnifies.
Value float32_pow(Value x, Value y) {
  const Decomposition parts = decompose(convert(abs(x), float64));
  const Value s = (parts.mantissa - 1) / (parts.mantissa + 1);
  const Value logarithm =
      fma(s, polynomial(s * s, coefficients::short_log2_float64), parts.exponent);
  const Value power = at_most(at_least(logarithm * convert(y, float64), -200), 200);
  const Whole n = nearest_whole(power, 1, exponent_bias(power));
  const Value r = power - n.number;
  const Value mantissa = fma(polynomial(r, coefficients::short_exp2_float64), r, 1);
  const Value size = convert(mantissa * power_of_two(n.bits), float32);

  const auto is_whole = [](Value value) { return apply(Op::trunc, value) == value; };
  const Value if_negative = select(is_whole(y), select(is_whole(0.5 * y), like(x, 1), -1),
                                   std::numeric_limits<double>::quiet_NaN());
  const Value rare = outside(abs(x), 0x1p-149, infinity) | outside(abs(y), 0x1p-100, infinity);
  return or_library(select(x < 0, size * if_negative, size), rare, Op::pow, {x, y});
}

}  // namespace ingot::math

// The logarithms, and the functions that are made from them. All write x as 2^e (1 + f), and use
// log(1 + f) = 2 atanh(s) with s = f / (2 + f).
#include <cmath>
#include <limits>
#include <numbers>

#include "backends/math/coefficients.h"
#include "backends/math/functions.h"
#include "backends/math/pairs.h"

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
  return usual.builder->when(
      {outside(x, smallest_normal(x), infinity), usual, x}, [op](jit::Values inner) {
        const Value y = inner[2];
        const Value edge = select(y == 0, -infinity, select(y < 0, not_a_number, y));
        inner[1] = or_library(select(inner[0], edge, inner[1]), (y > 0) & (y < smallest_normal(y)),
                              op, {y});
        return inner;
      })[1];
}

// 2^(y log2 x) in float64, whose spare bits absorb the error that the exponential magnifies.
Value float32_pow(Value x, Value y) {
  const Decomposition parts = decompose(convert(x, float64));
  const Value s = (parts.mantissa - 1) / (parts.mantissa + 1);
  const Value logarithm =
      fma(s, polynomial(s * s, coefficients::short_log2_float64), parts.exponent);
  const Value power = at_most(at_least(logarithm * convert(y, float64), -200), 200);
  const Whole n = nearest_whole(power, 1, exponent_bias(power));
  const Value r = power - n.number;
  const Value mantissa = fma(polynomial(r, coefficients::short_exp2_float64), r, 1);
  return convert(mantissa * power_of_two(n.bits), float32);
}

Value float64_pow(Value x, Value y) {
  const Pair logarithm = long_log(x);
  const auto [product, error] = exact_product(logarithm.high, y);
  const Value bounded = at_most(at_least(product, -746), 710);
  const Exponential power({bounded, select(bounded == product, fma(logarithm.low, y, error), 0)});
  return power.scaled(1 + power.excess);
}

/// `x + sqrt(x^2 + offset)`, for an `x` whose square is finite.
Pair plus_root(Value x, int offset) {
  const Pair sum = exact_product(x, x) + Pair{like(x, offset), like(x, 0)};
  const Pair root = sqrt(exact_sum(sum.high, sum.low));
  const auto [high, low] = offset > 0 ? ordered_sum(root.high, x) : ordered_sum(x, root.high);
  return {high, low + root.low};
}

}  // namespace

Pair long_log(Value x) {
  const Decomposition parts = decompose(x);
  const Value m = parts.mantissa;
  const Pair s = Pair{m - 1, like(x, 0)} / ordered_sum(like(x, 1), m);
  const Pair square = s * s;
  // 2 atanh(s) = 2 s + s^3 (2/3 + s^2 P(s^2))
  const auto [two_thirds, remainder] = split(x, 2.0L / 3);
  const Pair series = ordered_sum(
      like(x, two_thirds),
      fma(square.high, polynomial(square.high, coefficients::long_log_float64), remainder));
  const Pair tail = square * s * series;
  const Pair fraction = ordered_sum(s.high + s.high, tail.high);
  // The first part of ln 2 is short, so its product is exact.
  const Pair sum = ordered_sum(parts.exponent * 0x1.62e42fefa38p-1, fraction.high);
  return ordered_sum(sum.high, sum.low + fma(parts.exponent, 0x1.ef35793c7673p-45,
                                             fraction.low + fma(s.low, 2, tail.low)));
}

Value log(Pair x) {
  const auto [high, low] = split(x.high, std::numbers::ln2_v<long double>);
  const Decomposition parts = decompose(x.high);
  const Value f = parts.mantissa - 1;
  const auto [s, slope] = log_near_one(f);
  return fma(parts.exponent, high, f + fma(s, slope, fma(parts.exponent, low, x.low / x.high)));
}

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

Value pow(Value x, Value y) {
  const Value base = abs(x);
  const Value usual = x.type() == float32 ? float32_pow(base, y) : float64_pow(base, y);
  const Value size = select(base == 0, select(y < 0, infinity, base), usual);
  const auto is_whole = [](Value value) { return apply(Op::trunc, value) == value; };
  const Value with_sign = select(is_whole(y) & ~is_whole(0.5 * y), with_sign_of(size, x), size);
  const Value result = select(y == 0, 1, select((x < 0) & ~is_whole(y), not_a_number, with_sign));
  const Value rare =
      (outside(base, by_type(x, 0x1p-149, smallest_normal(x)), infinity) & (base != 0)) |
      (outside(abs(y), 0x1p-100, infinity) & (y != 0));
  return or_library(result, rare, Op::pow, {x, y});
}

Value asinh(Value x) {
  const Value size = abs(x);
  const Value result =
      select(size < by_type(x, 0x1p-12, 0x1p-27), x, with_sign_of(log(plus_root(size, 1)), x));
  return or_library(unless_nan(x, result), size > by_type(x, 0x1p60, 0x1p500), Op::asinh, {x});
}

Value acosh(Value x) {
  const Value result = select(x >= 1, log(plus_root(x, -1)), not_a_number);
  return or_library(result, x > by_type(x, 0x1p60, 0x1p500), Op::acosh, {x});
}

Value atanh(Value x) {
  const Value size = abs(x);
  const Value one = like(x, 1);
  const Value inside = 0.5 * log(ordered_sum(one, size) / ordered_sum(one, 0 - size));
  const Value result =
      select(size < by_type(x, 0x1p-13, 0x1p-28), size, select(size < 1, inside, infinity));
  return select(size <= 1, with_sign_of(result, x), not_a_number);
}

// Stirling's series at z = x, or below 8 at z = x + 8, less the logarithm of x (x + 1) ... (x + 7).
// Much cancels there, so it is all in pairs of float64; but near a zero that is not enough.
Value lgamma(Value x) {
  constexpr int shift = 8;
  const Value wide = x.type() == float64 ? x : convert(x, float64);
  const Value zero = like(wide, 0);
  const Value is_small = wide < shift;
  Pair product = {wide, zero};
  for (int k = 1; k < shift; ++k) product = product * exact_sum(wide, like(wide, k));
  const auto log_of = [](Pair y) {
    const Pair first = long_log(y.high);
    return Pair{first.high, first.low + y.low / y.high};
  };
  const Pair divisor =
      log_of({select(is_small, product.high, 1), select(is_small, product.low, 0)});

  const Pair z = exact_sum(wide, select(is_small, shift, zero));
  const Value inverse = 1 / z.high;
  const Value series = inverse * polynomial(inverse * inverse, coefficients::stirling_float64);
  // It is ln(2 pi) / 2.
  const Pair constant = {like(wide, 0x1.d67f1c864beb5p-1), series - 0x1.65b5a1b7ff5dfp-55};
  const Pair sum = (z + Pair{like(wide, -0.5), zero}) * log_of(z) + Pair{0 - z.high, 0 - z.low} +
                   Pair{0 - divisor.high, 0 - divisor.low} + constant;
  const Value total = sum.high + sum.low;
  const Value rare =
      outside(wide, smallest_normal(wide), 0x1p1000) | (abs(total) < by_type(x, 0x1p-24, 0x1p-4));
  return or_library(x.type() == float64 ? total : convert(total, float32), rare, Op::lgamma, {x});
}

// With |x| = 2^(3 n) v, one step of Newton's method corrects an estimate of the root of v.
Value cbrt(Value x) {
  const Value size = abs(x);
  const Decomposition parts = decompose(size);
  const Whole n = nearest_whole(parts.exponent, 1.0 / 3, exponent_bias(x));
  const Value left = fma(n.number, -3, parts.exponent);
  const auto by_exponent = [&](double factor) {
    return select(left < 0, 1 / factor, select(left > 0, factor, like(x, 1)));
  };
  const Value v = parts.mantissa * by_exponent(2);
  const Value f = parts.mantissa - 1;
  const Value inverse = INGOT_POLYNOMIAL(inverse_cbrt, f) * by_exponent(1 / std::cbrt(2.0));
  const Value root = v * (inverse * inverse);
  const Pair square = exact_product(root, root);
  const Value excess = fma(square.low, root, fma(square.high, root, 0 - v));
  const Value result = fma(excess, inverse * inverse * (-1.0 / 3), root) * power_of_two(n.bits);
  const Value is_special = outside(size, smallest_normal(x), infinity);
  return or_library(select(is_special, x, with_sign_of(result, x)),
                    (size > 0) & (size < smallest_normal(x)), Op::cbrt, {x});
}

}  // namespace ingot::math

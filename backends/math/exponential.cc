// The exponentials, and the functions that level off like them.
#include <numbers>

#include "backends/math/coefficients.h"
#include "backends/math/functions.h"
#include "backends/math/pairs.h"

namespace ingot::math {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;

Split split_ln2(Value model) { return split(model, std::numbers::ln2_v<long double>); }

/// `x * 2^n`, for an `n` offset by twice the bias. Two factors reach every subnormal and infinity.
Value scale(Value x, const Whole& n) {
  const Value half = n.bits >> 1;
  return x * power_of_two(half) * power_of_two(n.bits - half);
}

/// `exp(x)`, for an `x` that is at most a little beyond overflow or underflow.
Value bounded_exp(Value x) {
  const Whole n = nearest_whole(x, log2e, 2 * exponent_bias(x));
  const auto [high, low] = split_ln2(x);
  const Value r = fma(n.number, -low, fma(n.number, -high, x));
  return scale(fma(fma(INGOT_POLYNOMIAL(exp, r), r, 1), r, 1), n);
}

double underflow_limit(Value x) { return by_type(x, -105, -746); }

// With |x| = n ln 2 + r, a = 2^(n - 1) and b = 2^(-n - 1), the sine is (a - b) cosh r + (a + b)
// sinh r. The cosine has the other sign of b.
Value hyperbolic(jit::Op op, Value x) {
  const Value size = abs(x);
  const Whole n = nearest_whole(size, log2e);
  const auto [high, low] = split_ln2(x);
  const Value head = fma(n.number, -high, size);
  const Value correction = n.number * -low;
  const Value r = head + correction;
  const Value square = r * r;
  const Value odd = fma(r * square, INGOT_POLYNOMIAL(sinh, square), correction);
  const Value even = square * INGOT_POLYNOMIAL(cosh, square);

  const Value a = power_of_two(n.bits + (exponent_bias(x) - 1));
  const Value reciprocal = power_of_two((exponent_bias(x) - 1) - n.bits);
  const Value b = op == jit::Op::sinh ? 0 - reciprocal : reciprocal;
  const Pair level = ordered_sum(a, b);
  const Value slope = a - b;
  const Value sum =
      level.high + fma(slope, head, fma(slope, odd, fma(level.high, even, level.low)));
  const Value result = op == jit::Op::sinh ? with_sign_of(sum, x) : sum;
  return or_library(unless_nan(x, result), size > by_type(x, 87, 707), op, {x});
}

}  // namespace

Exponential::Exponential(Pair x) : n(nearest_whole(x.high, log2e, 2 * exponent_bias(x.high))) {
  const auto [high, low] = split_ln2(x.high);
  const Value head = fma(n.number, -high, x.high);
  const Value correction = fma(n.number, -low, x.low);
  const Value r = head + correction;
  excess = head + fma(r * r, INGOT_POLYNOMIAL(expm1, r), correction);
}

Value Exponential::scaled(Value factor) const { return scale(factor, n); }

Value sinh(Value x) { return hyperbolic(jit::Op::sinh, x); }
Value cosh(Value x) { return hyperbolic(jit::Op::cosh, x); }

Value exp(Value x) {
  return bounded_exp(at_most(at_least(x, underflow_limit(x)), by_type(x, 89, 710)));
}

Value exp2(Value x) {
  const double limit = by_type(x, 152, 1076);
  const Value bounded = at_most(at_least(x, -limit), limit);
  const Whole n = nearest_whole(bounded, 1, 2 * exponent_bias(x));
  const Value r = bounded - n.number;
  return scale(fma(INGOT_POLYNOMIAL(exp2, r), r, 1), n);
}

// With s = 2^n, expm1(x) = (s r + s - 1) + s (expm1(r) - r). The sum that cancels is exact.
Value expm1(Value x) {
  const Value bounded = at_least(x, -40);
  const Whole n = nearest_whole(bounded, log2e, exponent_bias(x));
  const auto [high, low] = split_ln2(x);
  const Value head = fma(n.number, -high, bounded);
  const Value correction = n.number * -low;
  const Value r = head + correction;
  const Value tail = fma(r * r, INGOT_POLYNOMIAL(expm1, r), correction);
  const Value s = power_of_two(n.bits);
  const Value result = with_sign_of(abs(fma(s, tail, fma(s, head, s - 1))), x);
  return or_library(result, x > by_type(x, 88, 709), jit::Op::expm1, {x});
}

// A compiler would fold a negation into the `fma` after it, and so give a NaN another sign than the
// quick path does. It leaves a subtraction from 0 alone.

// One Newton step removes the rounding errors of `1 + e` and of the quotient.
Value sigmoid(Value x) {
  const Value e = bounded_exp(at_least(-abs(x), underflow_limit(x)));
  const Value numerator = select(x < 0, e, 1);
  const Value estimate = numerator / (1 + e);
  const Value residual = fma(0 - estimate, e, numerator - estimate);
  return fma(residual, fma(e, -0.5, 1), estimate);
}

// With |x| = n ln 2 + h and t = tanh(h), tanh|x| = 1 - 2 (1 - t) / (4^n (1 + t) + (1 - t)).
// n is 0 until the result passes 1/2, so the same polynomial serves where that formula cancels.
Value tanh(Value x) {
  const Value size = at_most(abs(x), by_type(x, 10, 20));
  const Whole n = nearest_whole(size - (0.56 - ln2 / 2), log2e);
  const Value h = fma(n.number, -ln2, size);
  const Value square = h * h;
  const Value t = fma(h * square, INGOT_POLYNOMIAL(tanh, square), h);
  const Value power = power_of_two(n.bits + n.bits + exponent_bias(x));
  const Value gap = 1 - t;
  const Value far = fma(gap / fma(power, 1 + t, gap), -2, 1);
  return with_sign_of(select(n.number == 0, t, far), x);
}

// The fourth root of erfc is gentle enough for one polynomial, so no exponential is needed.
Value erf(Value x) {
  const Value size = at_most(abs(x), by_type(x, 4, 6));
  const Value square = size * size;
  const Value near = fma(size, INGOT_POLYNOMIAL(erf, square), size);
  const Value excess = size - 1;
  const Value fourth_root = INGOT_POLYNOMIAL(erfc, excess);
  const Value root = fourth_root * fourth_root;
  return with_sign_of(select(size < 1, near, fma(0 - root, root, 1)), x);
}

// From 1/2 on, erfc(x) exp(x^2) (1 + 2 x) hardly changes, and is a polynomial in (x - 4) / (x + 4).
Value erfc(Value x) {
  const Value size = at_most(abs(x), by_type(x, 10.25, 27.3));
  const Pair square = exact_product(size, size);
  const Pair rest = ordered_sum(like(x, 1), 0 - x);
  const Value near = rest.high + fma(0 - x, INGOT_POLYNOMIAL(erf, square.high), rest.low);

  const Exponential gauss({0 - square.high, 0 - square.low});
  const Value t = (size - 4) / (size + 4);
  const Value q = INGOT_POLYNOMIAL(scaled_erfc, t);
  const Pair product = ordered_sum(like(x, 1.25), fma(gauss.excess, 1.25, fma(gauss.excess, q, q)));
  const Pair quotient = product / ordered_sum(size + size, like(x, 1));
  const Value far = gauss.scaled(quotient.high + quotient.low);
  return unless_nan(x, select(size < 0.5, near, select(x < 0, 2 - far, far)));
}

}  // namespace ingot::math

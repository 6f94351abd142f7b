// Angles, lengths and remainders.
#include <array>
#include <numbers>

#include "backends/math/coefficients.h"
#include "backends/math/functions.h"
#include "backends/math/pairs.h"

namespace ingot::math {
namespace {

using jit::Op;

/// Whether the highest bit is set, which is the only one that a blend instruction looks at.
Value has_sign(Value x) { return bitcast(x, itemsize(x.type()) == 4 ? int32 : int64) < 0; }

/// The parts are all positive, which keeps the sign of a zero.
std::array<double, 3> half_pi(Value x) {
  return by_type<std::array<double, 3>>(
      x, {0x1.921fb4p0, 0x1.4442dp-24, 0x1.84698ap-48},
      {0x1.921fb54442d18p0, 0x1.1a62633145c06p-54, 0x1.c1cd129024e09p-107});
}

Value is_huge_angle(Value x) { return abs(x) > by_type(x, 0x1p17, 0x1p40); }

// x = n pi/2 + r. The sine and the cosine of one argument share all but their last few steps.
Value sine_or_cosine(Op op, Value x) {
  const Whole n = nearest_whole(x, 2 / std::numbers::pi);
  Value r = x;
  for (const double part : half_pi(x)) r = fma(n.number, -part, r);

  const Value square = r * r;
  const Value sine = fma(r, fma(square, INGOT_POLYNOMIAL(sin, square), 0), r);
  const Value cosine = fma(square, INGOT_POLYNOMIAL(cos, square), 1);

  const int width = jit::bits_of(x.type());
  const Value quadrant = op == Op::sin ? n.bits : n.bits + 1;
  const Value size = select(has_sign(quadrant << (width - 1)), cosine, sine);
  const Value result = with_sign_of(size, bitcast(quadrant << (width - 2), x.type()));
  return or_library(result, is_huge_angle(x), op, {x});
}

/// For `q` from 0 to 1.
Value small_atan(Value q) {
  const Value square = q * q;
  return fma(q * square, INGOT_POLYNOMIAL(atan, square), q);
}

// The product of these two is pi/2 to far more bits than either has, and an `fma` keeps them all.
double right_angle(Value x) { return by_type(x, 0x1.921e36p0, 0x1.921fb54442cfcp0); }
double right_angle_factor(Value x) { return by_type(x, 0x1.0000f4p0, 0x1.0000000000012p0); }

/// `right_angles * pi/2 + factor * asin(s)`. `s` is |x| up to 1/2. Beyond that it is the sine of
/// half the complement, whose slope stays finite.
Value from_arcsine(Value x, Value right_angles, Value factor) {
  const Value size = abs(x);
  const Value is_steep = size > 0.5;
  const Value square = select(is_steep, fma(size, -0.5, 0.5), size * size);
  const Value s = select(is_steep, apply(Op::sqrt, square), size);
  // The root's rounding matters near 1/2, where its slope and the arcsine's make about 1.2.
  const Value lost = select(is_steep, 1.2 * fma(0 - s, s, square), 0);
  const Value tail = fma(s * square, INGOT_POLYNOMIAL(asin, square), lost);
  const auto [high, low] = split(x, std::numbers::pi_v<long double> / 2);
  return fma(factor, s, right_angles * high) + fma(factor, tail, right_angles * low);
}

}  // namespace

Value sin(Value x) { return sine_or_cosine(Op::sin, x); }
Value cos(Value x) { return sine_or_cosine(Op::cos, x); }

// In the odd quadrants it is -1 / tan(r), which would show each rounding of r and of its tangent.
Value tan(Value x) {
  const auto [first, second, third] = half_pi(x);
  const Whole n = nearest_whole(x, 2 / std::numbers::pi);
  const Pair rest =
      Pair{fma(n.number, -first, x), n.number * -third} + exact_product(n.number, like(x, -second));
  const auto [r, error] = ordered_sum(rest.high, rest.low);
  const Value square = r * r;
  const auto [high, low] =
      ordered_sum(r, fma(r * square, INGOT_POLYNOMIAL(tan, square), fma(error, square, error)));
  const Value inverse = -1 / high;
  const Value cotangent = fma(inverse, fma(inverse, low, fma(inverse, high, 1)), inverse);
  const Value result = select(has_sign(n.bits << (jit::bits_of(x.type()) - 1)), cotangent, high);
  return or_library(select(abs(x) > 0, result, x), is_huge_angle(x), Op::tan, {x});
}

Value asin(Value x) {
  const Value is_steep = abs(x) > 0.5;
  const Value angle =
      from_arcsine(x, select(is_steep, 1, like(x, 0)), select(is_steep, -2, like(x, 1)));
  return select(abs(x) <= 1, with_sign_of(angle, x), not_a_number);
}

Value acos(Value x) {
  const Value is_steep = abs(x) > 0.5;
  const Value angle = from_arcsine(x, select(is_steep, select(x < 0, 2, like(x, 0)), 1),
                                   with_sign_of(select(is_steep, 2, like(x, -1)), x));
  return select(abs(x) <= 1, angle, not_a_number);
}

Value atan(Value x) {
  const Value size = abs(x);
  const Value steep = size > 1;
  const Value angle = small_atan(select(steep, 1 / size, size));
  const Value complement = fma(like(x, right_angle(x)), right_angle_factor(x), -angle);
  return with_sign_of(select(steep, complement, angle), x);
}

Value atan2(Value y, Value x) {
  const Value run = abs(x);
  const Value rise = abs(y);
  const Value steep = run < rise;
  const Value slope = select(steep, run, rise) / select(steep, rise, run);
  // Two zeros or two infinities have no quotient.
  const Value angle = small_atan(select(run == rise, select(run == 0, run, 1), slope));

  const Value axis =
      select(steep, right_angle(x), select(has_sign(x), 2 * right_angle(x), like(x, 0)));
  const Value offset = with_sign_of(angle, select(steep, -x, x));
  return with_sign_of(fma(axis, right_angle_factor(x), offset), y);
}

Value hypot(Value x, Value y) {
  const Value sum = fma(x, x, y * y);
  const Value rare = outside(sum, 16 * smallest_normal(x), infinity) & (abs(x) + abs(y) != 0);
  return or_library(apply(Op::sqrt, sum), rare, Op::hypot, {x, y});
}

// The quotient may have been rounded up to a whole number. The rest is exact either way.
Value fmod(Value x, Value y) {
  const Value divisor = abs(y);
  const Value quotient = apply(Op::trunc, abs(x) / divisor);
  const Value rest = fma(0 - quotient, divisor, abs(x));
  const Value result = with_sign_of(select(rest < 0, rest + divisor, rest), x);
  return or_library(result, ~((quotient < by_type(x, 0x1p23, 0x1p52)) & (divisor < infinity)),
                    Op::modulo, {x, y});
}

}  // namespace ingot::math

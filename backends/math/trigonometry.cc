// Angles and lengths.
#include <array>
#include <numbers>

#include "backends/math/coefficients.h"
#include "backends/math/functions.h"

namespace ingot::math {
namespace {

using jit::Op;

/// Whether the highest bit is set, which is the only one that a blend instruction looks at.
Value has_sign(Value x) { return bitcast(x, itemsize(x.type()) == 4 ? int32 : int64) < 0; }

// x = n pi/2 + r. The sine and the cosine of one argument share all but their last few steps.
Value sine_or_cosine(Op op, Value x) {
  // The parts are all positive, which keeps the sign of a zero.
  const auto half_pi = by_type<std::array<double, 3>>(
      x, {0x1.921fb4p0, 0x1.4442dp-24, 0x1.84698ap-48},
      {0x1.921fb54442d18p0, 0x1.1a62633145c06p-54, 0x1.c1cd129024e09p-107});
  const Whole n = nearest_whole(x, 2 / std::numbers::pi);
  Value r = x;
  for (const double part : half_pi) r = fma(n.number, -part, r);

  const Value square = r * r;
  const Value sine = fma(r, fma(square, INGOT_POLYNOMIAL(sin, square), 0), r);
  const Value cosine = fma(square, INGOT_POLYNOMIAL(cos, square), 1);

  const int width = jit::bits_of(x.type());
  const Value quadrant = op == Op::sin ? n.bits : n.bits + 1;
  const Value size = select(has_sign(quadrant << (width - 1)), cosine, sine);
  const Value result = with_sign_of(size, bitcast(quadrant << (width - 2), x.type()));
  return or_library(result, abs(x) > by_type(x, 0x1p17, 0x1p40), op, {x});
}

/// For `q` from 0 to 1.
Value small_atan(Value q) {
  const Value square = q * q;
  return fma(q * square, INGOT_POLYNOMIAL(atan, square), q);
}

// The product of these two is pi/2 to far more bits than either has, and an `fma` keeps them all.
double right_angle(Value x) { return by_type(x, 0x1.921e36p0, 0x1.921fb54442cfcp0); }
double right_angle_factor(Value x) { return by_type(x, 0x1.0000f4p0, 0x1.0000000000012p0); }

}  // namespace

Value sin(Value x) { return sine_or_cosine(Op::sin, x); }
Value cos(Value x) { return sine_or_cosine(Op::cos, x); }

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

}  // namespace ingot::math

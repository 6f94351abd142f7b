#include "jit/expand.h"

#include <cmath>
#include <numbers>

#include "jit/cast.h"
#include "jit/philox.h"
#include "jit/value.h"

namespace ingot::jit {
namespace {

Value truth(Value model, bool value) { return model.builder->bits(bool_, value); }

Value as_signed(Value x) { return bitcast(x, integer_type(bytes_of(x.type()), true)); }
Value as_unsigned(Value x) { return bitcast(x, integer_type(bytes_of(x.type()), false)); }

struct Division {
  Value quotient;
  Value remainder;
};

/// Python's `divmod`, with 0 for a zero divisor and no trap at `lowest / -1`.
Division divide_integers(Value a, Value b) {
  const bool with_sign = is_signed(a.type());
  const Value unsafe = with_sign ? (b == 0) | (b == -1) : b == 0;
  const Value divisor = select(unsafe, 1, b);
  const Value quotient = apply(Op::quotient, a, divisor);
  const Value remainder = a - quotient * divisor;
  if (!with_sign) return {select(unsafe, 0, quotient), remainder};
  const Value rounded_up = (remainder != 0) & ((remainder ^ b) < 0);
  return {select(unsafe, a * b, select(rounded_up, quotient - 1, quotient)),
          select(rounded_up, remainder + b, remainder)};
}

/// Python's `divmod`. The quotient comes from the exact remainder, so the two agree. But beside an
/// infinity it is `a / b`, as the array API standard prefers.
Division divide_floats(Value a, Value b) {
  const Value truncated = apply(Op::modulo, a, b);
  const Value rounded_up = (truncated != 0) & ((truncated < 0) ^ (b < 0));
  const Value near = (a - truncated) / b;
  const Value adjusted = select(rounded_up, near - 1, near);
  const Value below = apply(Op::floor, adjusted);
  const Value whole = select(adjusted - below > 0.5, below + 1, below);
  const Value zero = like(a, 0);
  const Value is_limit = (b == 0) | (abs(a) == INFINITY) | (abs(b) == INFINITY);
  return {select(is_limit, a / b, select(adjusted == 0, apply(Op::copysign, zero, a / b), whole)),
          select(truncated == 0, apply(Op::copysign, zero, b),
                 select(rounded_up, truncated + b, truncated))};
}

/// By squaring. A negative exponent truncates to 0, unless the base is 1 or -1.
Value integer_power(Value base, Value exponent) {
  const Value negative = exponent < 0;
  const Value count = as_unsigned(select(negative, exponent & 1, exponent));
  const Value power =
      base.builder->repeat({count != 0, like(base, 1), base, count}, [](const Values& v) {
        const Value rest = v[3] >> 1;
        return Values{rest != 0, select((v[3] & 1) != 0, v[1] * v[2], v[1]), v[2] * v[2], rest};
      })[1];
  return is_signed(base.type()) ? select(negative & (abs(base) != 1), 0, power) : power;
}

Value shift(Op op, Value x, Value count) {
  const int last = bits_of(x.type()) - 1;
  const Value limited = bitcast(apply(Op::minimum, as_unsigned(count), last), x.type());
  const Value shifted = apply(op, x, limited);
  if (op == Op::shift_right && is_signed(x.type())) return shifted;
  return select(limited == count, shifted, 0);
}

/// Steps the bits of `from` toward `to`. The comparisons use the values, which may be wider.
Value next_after(Value from_bits, Value to_bits, Value from, Value to) {
  const Value sign = like(to_bits, std::uint64_t{1} << (bits_of(to_bits.type()) - 1));
  const Value stepped = select((to > from) ^ (from > 0), from_bits - 1, from_bits + 1);
  const Value moved = select(from == 0, (to_bits & sign) | 1, stepped);
  return select(from != from, from_bits, select((from == to) | (to != to), to_bits, moved));
}

Value expand_bool(Op op, const Values& x) {
  using enum Op;
  switch (op) {
    case add:
    case maximum:
    case logical_or: return x[0] | x[1];
    case multiply:
    case minimum:
    case logical_and: return x[0] & x[1];
    case not_equal:
    case logical_xor: return x[0] ^ x[1];
    case logical_not: return ~x[0];
    case equal: return ~(x[0] ^ x[1]);
    case less: return ~x[0] & x[1];
    case less_equal: return ~x[0] | x[1];
    case greater: return x[0] & ~x[1];
    case greater_equal: return x[0] | ~x[1];
    case abs: return x[0];
    case signbit: return truth(x[0], false);
    default: return x[0].builder->apply(op, x);
  }
}

Value expand_integer(Op op, const Values& x) {
  switch (op) {
    case Op::floor_divide: return divide_integers(x[0], x[1]).quotient;
    case Op::remainder: return divide_integers(x[0], x[1]).remainder;
    case Op::pow: return integer_power(x[0], x[1]);
    case Op::square: return x[0] * x[0];
    case Op::abs: return is_signed(x[0].type()) ? abs(x[0]) : x[0];
    case Op::sign: return convert(x[0] > 0, x[0].type()) - convert(x[0] < 0, x[0].type());
    case Op::signbit: return x[0] < 0;
    case Op::bitwise_left_shift: return shift(Op::shift_left, x[0], x[1]);
    case Op::bitwise_right_shift: return shift(Op::shift_right, x[0], x[1]);
    default: return x[0].builder->apply(op, x);
  }
}

Value expand_float(Op op, const Values& x, const Target& target) {
  if (target.expand_math != nullptr) {
    if (const Value own = target.expand_math(op, x)) return own;
  }
  const auto call = [&](Op function, Value operand) {
    return expand_float(function, {operand}, target);
  };
  const Value a = x[0];
  switch (op) {
    case Op::floor_divide: return divide_floats(a, x[1]).quotient;
    case Op::remainder: return divide_floats(a, x[1]).remainder;
    case Op::square: return a * a;
    case Op::reciprocal: return 1 / a;
    case Op::rsqrt: return 1 / apply(Op::sqrt, a);
    case Op::sign: return select(a > 0, 1, select(a < 0, -1, select(a == 0, 0, a)));
    case Op::signbit: return as_signed(a) < 0;
    case Op::isnan: return a != a;
    case Op::isinf: return abs(a) == INFINITY;
    case Op::isfinite: return abs(a) < INFINITY;
    case Op::nextafter:
      return bitcast(next_after(as_unsigned(a), as_unsigned(x[1]), a, x[1]), a.type());
    case Op::sigmoid: {
      const Value small = call(Op::exp, -abs(a));
      const Value numerator = select(a < 0, small, 1);
      const Value estimate = numerator / (1 + small);
      // A Newton step removes the rounding error of `1 + small`, which would pass 2 ulp.
      return estimate + (numerator - estimate - estimate * small) * (1 - 0.5 * small);
    }
    case Op::logaddexp: {
      const Value rest = call(Op::log1p, call(Op::exp, -abs(a - x[1])));
      return select(a == x[1], a + std::numbers::ln2, apply(Op::maximum, a, x[1]) + rest);
    }
    default: return a.builder->apply(op, x);
  }
}

/// `a * b + c` in float32, such that rounding it to 16 bits rounds the exact result once. The
/// product of two such numbers is exact, and an inexact sum is made odd so that it is never a tie.
Value fused_for_half(Value a, Value b, Value c) {
  const Value product = a * b;
  const Value sum = fma(a, b, c);
  const Value part = sum - product;
  const Value error = (product - (sum - part)) + (c - part);
  const Value bits = as_unsigned(sum);
  const Value toward_zero = bits - convert((error < 0) ^ (sum < 0), uint32);
  return select(abs(error) > 0, bitcast(toward_zero | 1, float32), sum);
}

/// 16-bit floats compute in float32, whose 24 bits make the second rounding harmless.
Value expand_half(Op op, DType from, DType to, const Values& x, const Target& target) {
  if (op == Op::negative) return x[0] ^ 0x8000;
  if (op == Op::abs) return x[0] & 0x7fff;
  if (op == Op::copysign) return (x[0] & 0x7fff) | (x[1] & 0x8000);
  if (op == Op::signbit) return x[0] >= 0x8000;
  Values wide;
  for (const Value operand : x) wide.push_back(cast(operand, from, float32, target));
  if (op == Op::nextafter) return next_after(x[0], x[1], wide[0], wide[1]);
  const Value result =
      op == Op::fma ? fused_for_half(wide[0], wide[1], wide[2]) : expand_float(op, wide, target);
  return to == bool_ ? result : cast(result, float32, to, target);
}

}  // namespace

Value expand(Op op, DType from, DType to, const Values& operands, const Target& target) {
  const Value x = operands[0];
  const bool exact = !is_float(from);
  switch (op) {
    case Op::astype: return cast(x, from, to, target);
    case Op::bitcast: return bitcast(x, machine_type(to));
    case Op::select: return select(x, operands[1], operands[2]);
    case Op::philox_low: return philox({x, operands[1]}, operands[2]).low;
    case Op::philox_high: return philox({x, operands[1]}, operands[2]).high;
    case Op::positive:
    case Op::real:
    case Op::conj: return x;
    case Op::imag: return like(x, 0);
    case Op::ceil:
    case Op::floor:
    case Op::round:
    case Op::trunc:
      if (exact) return x;
      break;
    case Op::isnan:
    case Op::isinf:
    case Op::isfinite:
      if (exact) return truth(x, op == Op::isfinite);
      break;
    default: break;
  }
  if (from == bool_) return expand_bool(op, operands);
  if (exact) return expand_integer(op, operands);
  return is_half(from) ? expand_half(op, from, to, operands, target)
                       : expand_float(op, operands, target);
}

}  // namespace ingot::jit

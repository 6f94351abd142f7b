#include "jit/scalar/expand.h"

#include "jit/kernel/value.h"
#include "jit/scalar/cast.h"
#include "jit/scalar/philox.h"
#include "jit/scalar/rules.h"

namespace ingot::jit {
namespace {

Value truth(Value model, bool value) { return model.builder->bits(bool_, value); }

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
  if (exact) return expand_integer(op, operands, target);
  return is_half(from) ? expand_half(op, from, to, operands, target)
                       : expand_float(op, operands, target);
}

}  // namespace ingot::jit

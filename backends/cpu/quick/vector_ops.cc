#include "backends/cpu/quick/vector_ops.h"

#include <bit>
#include <optional>

#include "jit/support/types.h"

namespace ingot::cpu::quick {
namespace {

using jit::Op;
using Value = VectorCode::Value;
using Operands = VectorCode::Operands;
constexpr Value none = VectorCode::none;

// An instruction on a register and a register or memory, for lanes of 4 bytes and of 8.
#define INGOT_BINARY(name, narrow, wide, ...)                                   \
  Value name(Value a, Value b) {                                                \
    const auto emit = [is_wide = is_wide_](Assembler& x, const Operands& on) {  \
      is_wide ? x.wide(on.out, on.first, on.last __VA_OPT__(, ) __VA_ARGS__)    \
              : x.narrow(on.out, on.first, on.last __VA_OPT__(, ) __VA_ARGS__); \
    };                                                                          \
    return code_.add(emit, a, none, b);                                         \
  }
#define INGOT_UNARY(name, narrow, wide, ...)                                   \
  Value name(Value a) {                                                        \
    const auto emit = [is_wide = is_wide_](Assembler& x, const Operands& on) { \
      is_wide ? x.wide(on.out, on.first __VA_OPT__(, ) __VA_ARGS__)            \
              : x.narrow(on.out, on.first __VA_OPT__(, ) __VA_ARGS__);         \
    };                                                                         \
    return code_.add(emit, a, none, none);                                     \
  }

/// The ops on one type. Each function gives nothing for an op that it lacks.
class Ops {
 public:
  Ops(VectorCode& code, DType type)
      : code_(code), type_(type), is_wide_(jit::bytes_of(type) == sizeof(double)) {}

  std::optional<Value> apply(Op op, DType to, Value a, Value b, Value c) {
    switch (op) {
      case Op::bitcast: return a;
      case Op::select: return select(a, b, c);
      case Op::bitwise_and: return both(a, b);
      case Op::bitwise_or: return either(a, b);
      case Op::bitwise_xor: return differ(a, b);
      case Op::bitwise_invert: return invert(a);
      case Op::convert: return convert(a, to);
      default:
        if (type_ == bool_) return std::nullopt;
        return jit::is_float(type_) ? on_floats(op, a, b, c) : on_integers(op, a, b);
    }
  }

 private:
  /// Only to a type of the same size, or from a bool.
  std::optional<Value> convert(Value a, DType to) {
    if (type_ == bool_) {
      return both(a, to == float32   ? code_.constant(std::bit_cast<std::uint32_t>(1.0F))
                     : to == float64 ? number(1)
                                     : code_.constant(1));
    }
    if (type_ == int32 && to == float32) return to_float(a);
    if (type_ == float32 && to == int32) return to_integer(a);
    if (type_ != int64 || to != float64) return std::nullopt;
    // See `int64_to_float64` in "backends/cpu/arithmetic.cc".
    const Value low = differ(both(a, code_.constant(UINT32_MAX)), number(0x1p52));
    const Value high = differ(shift_right(a, code_.constant(32)), number(0x1p84 + 0x1p63));
    return float_add(float_subtract(high, number(0x1p84 + 0x1p63 + 0x1p52)), low);
  }

  Value multiply(Value a, Value b) {
    if (!is_wide_) return multiply_low(a, b);
    const Value half = code_.constant(32);
    const Value first = multiply_low(shift_right(a, half), b);
    const Value crossed = integer_add(first, multiply_low(shift_right(b, half), a));
    const Value high = shift_left(crossed, half);
    return integer_add(high, multiply_low(a, b));
  }

  std::optional<Value> on_floats(Op op, Value a, Value b, Value c) {
    switch (op) {
      case Op::add: return float_add(a, b);
      case Op::subtract: return float_subtract(a, b);
      case Op::multiply: return float_multiply(a, b);
      case Op::divide: return divide(a, b);
      case Op::fma: return fma(a, b, c);
      case Op::sqrt: return sqrt(a);
      case Op::negative: return differ(a, sign());
      case Op::abs: return both(a, all_but_sign());
      case Op::copysign: {
        const Value size = both(a, all_but_sign());
        return either(size, both(b, sign()));
      }
      case Op::round: return round(a);
      case Op::floor: return floor(a);
      case Op::ceil: return ceil(a);
      case Op::trunc: return trunc(a);
      case Op::minimum:
      case Op::maximum: {
        // x86's own give their second operand on a tie or a NaN.
        const Value winner = op == Op::minimum ? float_minimum(b, a) : float_maximum(b, a);
        return select(unordered(b, b), b, winner);
      }
      case Op::equal: return float_equal(a, b);
      case Op::not_equal: return float_not_equal(a, b);
      case Op::less: return float_less(a, b);
      case Op::less_equal: return float_less_equal(a, b);
      case Op::greater: return float_greater(a, b);
      case Op::greater_equal: return float_greater_equal(a, b);
      default: return std::nullopt;
    }
  }

  std::optional<Value> on_integers(Op op, Value a, Value b) {
    switch (op) {
      case Op::add: return integer_add(a, b);
      case Op::subtract: return integer_subtract(a, b);
      case Op::multiply: return multiply(a, b);
      case Op::negative: return integer_subtract(code_.constant(0), a);
      case Op::shift_left: return shift_left(a, b);
      case Op::shift_right: {
        if (!jit::is_signed(type_)) return shift_right(a, b);
        const Value is_negative = exceeds(code_.constant(0), a);
        return differ(shift_right(differ(a, is_negative), b), is_negative);
      }
      case Op::minimum: return select(greater(a, b), b, a);
      case Op::maximum: return select(greater(a, b), a, b);
      case Op::equal: return integer_equal(a, b);
      case Op::not_equal: return invert(integer_equal(a, b));
      case Op::less: return greater(b, a);
      case Op::less_equal: return invert(greater(a, b));
      case Op::greater: return greater(a, b);
      case Op::greater_equal: return invert(greater(b, a));
      default: return std::nullopt;
    }
  }

  [[nodiscard]] std::uint64_t sign_bit() const { return std::uint64_t{1} << (is_wide_ ? 63 : 31); }
  Value number(double x) { return code_.constant(std::bit_cast<std::uint64_t>(x)); }
  Value sign() { return code_.constant(sign_bit()); }
  Value all_but_sign() { return code_.constant(sign_bit() - 1); }
  Value invert(Value a) { return differ(a, code_.constant(UINT64_MAX)); }

  Value greater(Value x, Value y) {
    if (jit::is_signed(type_)) return exceeds(x, y);
    const Value shifted = differ(x, sign());
    return exceeds(shifted, differ(y, sign()));
  }

  // Every bit of a bool's lane is the same, so a blend of any width will do.
  Value select(Value condition, Value if_true, Value if_false) {
    const auto emit = [](Assembler& x, const Operands& on) {
      x.vblendvps(on.out, on.first, on.last, on.second);
    };
    return code_.add(emit, if_false, condition, if_true);
  }

  Value fma(Value a, Value b, Value c) {
    const auto emit = [is_wide = is_wide_](Assembler& x, const Operands& on) {
      if (on.out != on.first) x.vmovaps(on.out, on.first);
      is_wide ? x.vfmadd213pd(on.out, on.second, on.last)
              : x.vfmadd213ps(on.out, on.second, on.last);
    };
    return code_.add(emit, a, b, c);
  }

  INGOT_BINARY(both, vandps, vandpd)
  INGOT_BINARY(either, vorps, vorpd)
  INGOT_BINARY(differ, vxorps, vxorpd)
  INGOT_BINARY(float_add, vaddps, vaddpd)
  INGOT_BINARY(float_subtract, vsubps, vsubpd)
  INGOT_BINARY(float_multiply, vmulps, vmulpd)
  INGOT_BINARY(divide, vdivps, vdivpd)
  INGOT_BINARY(float_minimum, vminps, vminpd)
  INGOT_BINARY(float_maximum, vmaxps, vmaxpd)
  INGOT_BINARY(float_equal, vcmpeqps, vcmpeqpd)
  INGOT_BINARY(float_not_equal, vcmpneqps, vcmpneqpd)
  INGOT_BINARY(float_less, vcmpltps, vcmpltpd)
  INGOT_BINARY(float_less_equal, vcmpleps, vcmplepd)
  INGOT_BINARY(float_greater, vcmpgtps, vcmpgtpd)
  INGOT_BINARY(float_greater_equal, vcmpgeps, vcmpgepd)
  INGOT_BINARY(unordered, vcmpunordps, vcmpunordpd)
  INGOT_BINARY(integer_add, vpaddd, vpaddq)
  INGOT_BINARY(integer_subtract, vpsubd, vpsubq)
  INGOT_BINARY(integer_equal, vpcmpeqd, vpcmpeqq)
  INGOT_BINARY(exceeds, vpcmpgtd, vpcmpgtq)
  INGOT_BINARY(shift_left, vpsllvd, vpsllvq)
  INGOT_BINARY(shift_right, vpsrlvd, vpsrlvq)
  INGOT_UNARY(sqrt, vsqrtps, vsqrtpd)
  INGOT_UNARY(round, vroundps, vroundpd, 8)
  INGOT_UNARY(floor, vroundps, vroundpd, 9)
  INGOT_UNARY(ceil, vroundps, vroundpd, 10)
  INGOT_UNARY(trunc, vroundps, vroundpd, 11)
  // It takes the low 4 bytes of each lane.
  INGOT_BINARY(multiply_low, vpmulld, vpmuludq)
  // These are only for lanes of 4 bytes.
  INGOT_UNARY(to_float, vcvtdq2ps, vcvtdq2pd)
  INGOT_UNARY(to_integer, vcvttps2dq, vcvttpd2dq)

  VectorCode& code_;
  DType type_;
  bool is_wide_;
};

}  // namespace

std::optional<std::uint8_t> stitched_lane_bytes(const Step& step) {
  const auto fits = [](DType type) { return type == bool_ || jit::bytes_of(type) >= 4; };
  if (!step.op || !fits(step.from) || !fits(step.to)) return std::nullopt;
  VectorCode trial(sizeof(double), 1);
  if (!Ops(trial, step.from).apply(*step.op, step.to, none, none, none)) return std::nullopt;
  const DType widest = step.from != bool_ ? step.from : step.to;
  return widest == bool_ ? 0 : jit::bytes_of(widest);
}

Value add_op(VectorCode& code, const Step& step, const std::array<Value, 3>& operands) {
  return *Ops(code, step.from).apply(*step.op, step.to, operands[0], operands[1], operands[2]);
}

}  // namespace ingot::cpu::quick

#include "jit/scalar/cast.h"

#include <cmath>

#include "jit/kernel/value.h"

namespace ingot::jit {
namespace {

Value from_float16(Value bits, const Target& target) {
  if (target.half_conversions) return bits.builder->apply(Op::from_half, float32, {bits});
  const Value wide = convert(bits, uint32);
  const Value magnitude = wide & 0x7fff;
  const Value subnormal = convert(bitcast(magnitude, int32), float32) * 0x1p-24;
  const Value rebias = select(magnitude >= 0x7c00, like(wide, 224 << 23), 112 << 23);
  const Value result =
      select(magnitude < 0x400, bitcast(subnormal, uint32), (magnitude << 13) + rebias);
  return bitcast(result | ((wide & 0x8000) << 16), float32);
}

/// Drops the low bits of an unsigned number, rounding to nearest even.
Value round_off(Value bits, int count) {
  return (bits + ((1 << (count - 1)) - 1) + ((bits >> count) & 1)) >> count;
}

Value to_float16(Value x, const Target& target) {
  if (target.half_conversions) return x.builder->apply(Op::to_half, uint16, {x});
  const Value bits = bitcast(x, uint32);
  const Value magnitude = bits & 0x7fffffff;
  // The spacing of float32 at 0.5 is that of float16's subnormals, so this sum rounds to them.
  const Value subnormal = bitcast(abs(x) + 0.5, uint32) - 0x3f000000;
  const Value normal = apply(Op::minimum, round_off(magnitude - (112 << 23), 13), 0x7c00);
  const Value result = select(x != x, 0x7e00, select(magnitude < 113 << 23, subnormal, normal));
  return convert(result | ((bits >> 16) & 0x8000), uint16);
}

Value to_bfloat16(Value x, const Target& target) {
  if (target.bfloat_conversion) return x.builder->apply(Op::to_bfloat, uint16, {x});
  const Value bits = bitcast(x, uint32);
  return convert(select(x != x, (bits >> 16) | 0x40, round_off(bits, 16)), uint16);
}

/// A float32 that rounds to 16 bits as `x` itself would: an inexact result has its last bit set,
/// so it can never pass for a tie.
Value to_float32_odd(Value x) {
  if (bytes_of(x.type()) <= 2 || x.type() == float32) return convert(x, float32);
  if (is_integer(x.type())) {
    // Below the 24 bits that survive, any nonzero bits become a single one.
    const Value magnitude =
        is_signed(x.type()) ? bitcast(abs(convert(x, int64)), uint64) : convert(x, uint64);
    Value dropped = like(magnitude, 0);
    for (const int count : {8, 20, 32, 44}) {
      const std::int64_t threshold = std::int64_t{1} << (count + 12);
      dropped = select(magnitude >= threshold, (std::int64_t{1} << count) - 1, dropped);
    }
    const Value sticky = select((magnitude & dropped) != 0, dropped + 1, 0);
    const Value result = convert((magnitude & ~dropped) | sticky, float32);
    return is_signed(x.type()) ? select(x < 0, -result, result) : result;
  }
  const Value nearest = convert(x, float32);
  const Value back = convert(nearest, float64);
  const Value toward_zero = bitcast(nearest, uint32) - convert(abs(back) > abs(x), uint32);
  return bitcast(toward_zero | convert(back != x, uint32), float32);
}

Value saturate(Value x, DType to) {
  const double limit = std::ldexp(1.0, bits_of(to) - is_signed(to));
  const Value low = like(x, lowest(to));
  const Value above_low = select(x > low, x, low);
  const Value too_high = x >= limit;
  const Value in_range = select(x < limit, above_low, 0);  // NaN is neither high nor in range.
  const Value whole = convert(convert(in_range, bytes_of(to) < 4 ? int32 : to), to);
  return select(too_high, x.builder->bits(to, highest(to)), whole);
}

/// Before AVX-512 only conversions to 32 bits are vector instructions, and most values fit those.
Value saturate_to_int64(Value x) {
  const Value is_large = ~(abs(x) < 0x1p31);
  return x.builder->when({is_large, convert(convert(x, int32), int64), x}, [](Values inner) {
    inner[1] = select(inner[0], saturate(inner[2], int64), inner[1]);
    return inner;
  })[1];
}

}  // namespace

Value cast(Value x, DType from, DType to, const Target& target) {
  if (from == to) return x;
  if (from == float16) x = from_float16(x, target);
  if (from == bfloat16) x = bitcast(convert(x, uint32) << 16, float32);
  if (to == bool_) return x != 0;
  if (to == float16) return to_float16(to_float32_odd(x), target);
  if (to == bfloat16) return to_bfloat16(to_float32_odd(x), target);
  if (is_float(from) && to == int64 && target.is_simd() && target.vector_bytes < 64)
    return saturate_to_int64(x);
  return is_float(from) && is_integer(to) ? saturate(x, to) : convert(x, to);
}

}  // namespace ingot::jit

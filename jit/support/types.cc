#include "jit/support/types.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ostream>

namespace ingot {
namespace {

/// A 16-bit binary format, by the width of its fraction field.
template <int fraction_bits>
struct Narrow {
  static constexpr int bias = (1 << (14 - fraction_bits)) - 1;
  static constexpr int infinity = (2 * bias + 1) << fraction_bits;

  // In integers, so that the caller's rounding mode plays no part.
  static std::uint16_t encode(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const std::uint64_t sign = bits >> 63 << 15;
    if (std::isnan(value)) return sign | infinity | 1 << (fraction_bits - 1);
    const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023;
    const int kept_exponent = std::max(exponent, 1 - bias);
    const int dropped = 52 - fraction_bits + kept_exponent - exponent;
    if (dropped > 54) return sign;
    const std::uint64_t significand = bits << 12 >> 12 | 1ULL << 52;
    const std::uint64_t to_even = (1ULL << (dropped - 1)) - 1 + (significand >> dropped & 1);
    // The significand's leading one, and any carry out of it, add to the exponent field.
    const std::uint64_t magnitude =
        ((kept_exponent + bias - 1ULL) << fraction_bits) + ((significand + to_even) >> dropped);
    return sign | std::min<std::uint64_t>(magnitude, infinity);
  }
};

}  // namespace

Float16::Float16(double value) : bits(Narrow<10>::encode(value)) {}
BFloat16::BFloat16(double value) : bits(Narrow<7>::encode(value)) {}

Float16::operator float() const {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  float magnitude = fraction == 0 ? INFINITY : NAN;
  if (exponent < 31) {
    const int significand = exponent == 0 ? 2 * fraction : 1024 + fraction;
    magnitude = std::ldexp(static_cast<float>(significand), exponent - 25);
  }
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

BFloat16::operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

std::string_view to_string(DType dtype) {
  constexpr std::string_view names[] = {
      "bool",   "int8",    "int16",    "int32",   "int64",   "uint8",     "uint16",    "uint32",
      "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"};
  return names[static_cast<int>(dtype)];
}

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << to_string(dtype); }

DType result_type(DType a, DType b) {
  using namespace jit;
  if (a > b) std::swap(a, b);
  if (a == b || a == bool_) return b;
  if (is_integer(b)) {
    if (is_signed(a) == is_signed(b)) return b;
    if (bytes_of(a) > bytes_of(b)) return a;
    return b == uint64 ? float64 : integer_type(2 * bytes_of(b), true);
  }
  if (a == float16 && b == bfloat16) return float32;
  const DType wide = floating_type(a);
  if (is_complex(b)) return wide == float64 ? complex128 : b;
  return std::max(wide, b);
}

DType jit::floating_type(DType type) {
  if (kind_of(type) >= Kind::floating) return type;
  if (bytes_of(type) > 2) return float64;
  return bytes_of(type) == 2 ? float32 : float16;
}

}  // namespace ingot

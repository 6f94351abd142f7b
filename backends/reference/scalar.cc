#include "backends/reference/scalar.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>

#include "backends/reference/philox.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::reference {
namespace {

using jit::Op;
using Whole = __int128;
using Real = long double;

template <class Number>
Number read(DType type, const std::byte* from) {
  if (type == bool_) return *from != std::byte{0};
  return jit::visit_type(type, [&]<class T>(T value) -> Number {
    std::memcpy(&value, from, sizeof value);
    if constexpr (std::is_arithmetic_v<T>) {
      return static_cast<Number>(value);
    } else if constexpr (sizeof(T) == 2) {
      return static_cast<Number>(static_cast<float>(value));
    } else {
      return 0;
    }
  });
}

template <class T>
void put(std::byte* out, T value) {
  std::memcpy(out, &value, sizeof value);
}

void write_whole(DType type, Whole value, std::byte* out) {
  if (type == bool_) value = value != 0;
  std::memcpy(out, &value, itemsize(type));
}

/// A double on the same side of every 16-bit tie as `value`.
double without_new_ties(Real value) {
  const auto nearest = static_cast<double>(value);
  if (nearest == value || !std::isfinite(nearest) ||
      (std::bit_cast<std::uint64_t>(nearest) & 1) != 0) {
    return nearest;
  }
  return std::nextafter(nearest, value > nearest ? INFINITY : -INFINITY);
}

void write_real(DType type, Real value, std::byte* out) {
  switch (type) {
    case bool_: return put(out, value != 0);
    case float16: return put(out, Float16(without_new_ties(value)));
    case bfloat16: return put(out, BFloat16(without_new_ties(value)));
    case float32: return put(out, static_cast<float>(value));
    case float64: return put(out, static_cast<double>(value));
    default:
      value =
          std::isnan(value) ? 0 : std::clamp<Real>(value, jit::lowest(type), jit::highest(type));
      write_whole(type, static_cast<Whole>(value), out);
  }
}

template <class T>
std::optional<bool> predicate(Op op, T a, T b) {
  switch (op) {
    case Op::equal: return a == b;
    case Op::not_equal: return a != b;
    case Op::less: return a < b;
    case Op::less_equal: return a <= b;
    case Op::greater: return a > b;
    case Op::greater_equal: return a >= b;
    case Op::isnan: return std::isnan(static_cast<Real>(a));
    case Op::isinf: return std::isinf(static_cast<Real>(a));
    case Op::isfinite: return std::isfinite(static_cast<Real>(a));
    case Op::signbit: return std::signbit(static_cast<Real>(a));
    default: return std::nullopt;
  }
}

Whole wrapping_product(Whole a, Whole b) {
  return static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b);
}

Whole power(Whole base, Whole exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? power(base, -exponent) : 0;
  if (exponent == 0) return 1;
  const Whole half = power(base, exponent / 2);
  return wrapping_product(wrapping_product(half, half), exponent % 2 == 0 ? 1 : base);
}

Whole floor_divide(Whole a, Whole b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }

Whole on_integers(Op op, DType type, Whole a, Whole b) {
  const bool shifts_out = b < 0 || b >= jit::bits_of(type);
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return wrapping_product(a, b);
    case Op::floor_divide: return b == 0 ? 0 : floor_divide(a, b);
    case Op::remainder: return b == 0 ? 0 : a - b * floor_divide(a, b);
    case Op::pow: return power(a, b);
    case Op::negative: return -a;
    case Op::abs: return a < 0 ? -a : a;
    case Op::sign: return (a > 0) - (a < 0);
    case Op::square: return wrapping_product(a, a);
    case Op::minimum: return std::min(a, b);
    case Op::maximum: return std::max(a, b);
    case Op::logical_and:
    case Op::bitwise_and: return a & b;
    case Op::logical_or:
    case Op::bitwise_or: return a | b;
    case Op::logical_xor:
    case Op::bitwise_xor: return a ^ b;
    case Op::logical_not:
    case Op::bitwise_invert: return type == bool_ ? a == 0 : ~a;
    case Op::bitwise_left_shift: return shifts_out ? 0 : a << b;
    case Op::bitwise_right_shift: return a >> (shifts_out ? 127 : b);
    case Op::ceil:
    case Op::floor:
    case Op::round:
    case Op::trunc: return a;
    default: fail<DeviceError>("reference: {} is not implemented for integers", info(op).name);
  }
}

/// The ops that a back end may round in its own way.
std::optional<Real> function(Op op, Real a, Real b) {
  int sign = 0;
  switch (op) {
    case Op::pow:
      // glibc's long double pow(-inf, -2^63) is inf.
      return std::isinf(a) ? std::pow(static_cast<double>(a), static_cast<double>(b))
                           : std::pow(a, b);
    case Op::rsqrt: return 1 / std::sqrt(a);
    case Op::cbrt: return std::cbrt(a);
    case Op::hypot: return std::hypot(a, b);
    case Op::exp: return std::exp(a);
    case Op::exp2: return std::exp2(a);
    case Op::expm1: return std::expm1(a);
    case Op::log: return std::log(a);
    case Op::log1p: return std::log1p(a);
    case Op::log2: return std::log2(a);
    case Op::log10: return std::log10(a);
    case Op::logaddexp:
      return a == b ? a + std::log(2.0L) : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
    case Op::sigmoid: return 1 / (1 + std::exp(-a));
    case Op::sin: return std::sin(a);
    case Op::cos: return std::cos(a);
    case Op::tan: return std::tan(a);
    case Op::asin: return std::asin(a);
    case Op::acos: return std::acos(a);
    case Op::atan: return std::atan(a);
    case Op::atan2: return std::atan2(a, b);
    case Op::sinh: return std::sinh(a);
    case Op::cosh: return std::cosh(a);
    case Op::tanh: return std::tanh(a);
    case Op::asinh: return std::asinh(a);
    case Op::acosh: return std::acosh(a);
    case Op::atanh: return std::atanh(a);
    case Op::erf: return std::erf(a);
    case Op::erfc: return std::erfc(a);
    case Op::lgamma: return lgammal_r(a, &sign);
    default: return std::nullopt;
  }
}

/// NumPy's `divmod`.
template <class T>
std::pair<T, T> divide_with_remainder(T a, T b) {
  T rest = std::fmod(a, b);
  if (b == 0) return {a / b, rest};
  T quotient = (a - rest) / b;
  if (rest != 0 && (rest < 0) != (b < 0)) {
    rest += b;
    quotient -= 1;
  }
  const T whole = std::floor(quotient) + (quotient - std::floor(quotient) > T{0.5} ? 1 : 0);
  return {quotient == 0 ? std::copysign(T{0}, a / b) : whole,
          rest == 0 ? std::copysign(T{0}, b) : rest};
}

/// Correctly rounded operations happen in `T` itself.
template <class T>
Real on_floats(Op op, T a, T b, T c) {
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::floor_divide:
      return std::isinf(a) || std::isinf(b) ? a / b : divide_with_remainder(a, b).first;
    case Op::remainder: return divide_with_remainder(a, b).second;
    case Op::fma: return std::fma(a, b, c);
    case Op::negative: return -a;
    case Op::abs: return std::abs(a);
    case Op::sign: return std::isnan(a) ? a : static_cast<T>((a > 0) - (a < 0));
    case Op::square: return a * a;
    case Op::reciprocal: return 1 / a;
    case Op::sqrt: return std::sqrt(a);
    case Op::minimum: return a <= b || std::isnan(a) ? a : b;
    case Op::maximum: return a >= b || std::isnan(a) ? a : b;
    case Op::ceil: return std::ceil(a);
    case Op::floor: return std::floor(a);
    case Op::round: return std::nearbyint(a);
    case Op::trunc: return std::trunc(a);
    case Op::copysign: return std::copysign(a, b);
    case Op::nextafter: return std::nextafter(a, b);
    default:
      if (const std::optional<Real> result = function(op, a, b)) return *result;
      fail<DeviceError>("reference: {} is not implemented for floats", info(op).name);
  }
}

/// The neighbour of a 16-bit float, found by trying the bit patterns that it could have.
Real next_half(DType type, const std::byte* from, Real a, Real b) {
  if (a == b || std::isnan(a) || std::isnan(b)) return a == b ? b : NAN;
  const auto bits = read<std::uint16_t>(uint16, from);
  const std::uint16_t candidates[] = {static_cast<std::uint16_t>(a == 0 ? 1 : bits + 1),
                                      static_cast<std::uint16_t>(a == 0 ? 0x8001 : bits - 1)};
  const auto first = read<Real>(type, reinterpret_cast<const std::byte*>(&candidates[0]));
  const auto second = read<Real>(type, reinterpret_cast<const std::byte*>(&candidates[1]));
  return (b > a ? first > a : first < a) ? first : second;
}

/// Ops that only move bytes. Returns false for any other.
bool rearrange(Op op, DType from, DType to, std::span<const std::byte* const> x, std::byte* out) {
  const std::size_t size = itemsize(to);
  switch (op) {
    case Op::select: std::memcpy(out, read<bool>(bool_, x[0]) ? x[1] : x[2], size); return true;
    case Op::make_complex:
      std::memcpy(out, x[0], size / 2);
      std::memcpy(out + size / 2, x[1], size / 2);
      return true;
    case Op::imag:
      jit::is_complex(from) ? std::memcpy(out, x[0] + size, size) : std::memset(out, 0, size);
      return true;
    case Op::positive:
    case Op::real:
    case Op::conj:
    case Op::bitcast: std::memcpy(out, x[0], size); return true;
    default: return false;
  }
}

void random_bits(Op op, std::span<const std::byte* const> operands, std::byte* out) {
  const auto word = [&](int operand, int k) {
    return read<std::uint32_t>(uint32, operands[operand] + (k == 0 ? 0 : 4));
  };
  const auto block =
      philox({word(0, 0), word(0, 1), word(1, 0), word(1, 1)}, {word(2, 0), word(2, 1)});
  std::memcpy(out, &block[op == Op::philox_low ? 0 : 2], 8);
}

}  // namespace

bool rounds_freely(Op op, DType type) {
  return function(op, 1, 1) && (op != Op::pow || jit::kind_of(type) > jit::Kind::integer);
}

void apply(Op op, DType from, DType to, std::span<const std::byte* const> operands,
           std::byte* out) {
  if (rearrange(op, from, to, operands, out)) return;
  if (op == Op::philox_low || op == Op::philox_high) return random_bits(op, operands, out);
  const auto operand = [&]<class T>(std::size_t k, T /*type*/) {
    return k < operands.size() ? read<T>(from, operands[k]) : T{};
  };
  if (!jit::is_float(from)) {
    const Whole a = operand(0, Whole{});
    const Whole b = operand(1, Whole{});
    if (const std::optional<bool> truth = predicate(op, a, b)) return put(out, *truth);
    if (op != Op::astype) return write_whole(to, on_integers(op, from, a, b), out);
    return jit::is_float(to) ? write_real(to, static_cast<Real>(a), out) : write_whole(to, a, out);
  }
  const double a = operand(0, 0.0);
  const double b = operand(1, 0.0);
  const double c = operand(2, 0.0);
  if (const std::optional<bool> truth = predicate(op, a, b)) return put(out, *truth);
  if (op == Op::astype) return write_real(to, a, out);
  if (jit::is_half(from) && op == Op::nextafter)
    return write_real(to, next_half(from, operands[0], a, b), out);
  if (jit::is_half(from) && op == Op::fma) return write_real(to, on_floats<Real>(op, a, b, c), out);
  write_real(to, from == float64 ? on_floats(op, a, b, c) : on_floats<float>(op, a, b, c), out);
}

}  // namespace ingot::reference

#include "dsl/dynamic/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "jit/support/fail.h"

namespace ingot::dynamic {
namespace {

using jit::Op;
using UnsignedWide = unsigned __int128;

template <class T>
void check_divisor(T divisor) {
  if (divisor == T{0}) fail<ArgumentError>("division by zero");
}

[[noreturn]] void refuse_op(Op op) {
  fail<InternalError>("internal error: {} is not a host operation", jit::info(op).name);
}

std::uint64_t magnitude(Wide value) {
  return static_cast<std::uint64_t>(value < 0 ? -value : value);
}

Wide product(Wide a, Wide b) {
  const UnsignedWide size = UnsignedWide{magnitude(a)} * magnitude(b);
  if (size >> 64 != 0) refuse_overflow();
  return (a < 0) == (b < 0) ? static_cast<Wide>(size) : -static_cast<Wide>(size);
}

/// Rounded once: the quotient is taken to 64 bits or more, and its last bit records a remainder.
double ratio(Wide a, Wide b) {
  check_divisor(b);
  const int shift = std::min(64 + std::countl_zero(magnitude(a)), 127);
  const UnsignedWide scaled = UnsignedWide{magnitude(a)} << shift;
  const UnsignedWide quotient = scaled / magnitude(b) | (scaled % magnitude(b) != 0 ? 1 : 0);
  const double size = std::ldexp(static_cast<double>(quotient), -shift);
  return (a < 0) == (b < 0) ? size : -size;
}

/// The quotient rounded down, and the remainder, which has the sign of `b`.
std::pair<Wide, Wide> divide_down(Wide a, Wide b) {
  check_divisor(b);
  const Wide rest = a % b;
  if (rest != 0 && (rest < 0) != (b < 0)) return {(a / b) - 1, rest + b};
  return {a / b, rest};
}

std::pair<double, double> divide_down(double a, double b) {
  check_divisor(b);
  double rest = std::fmod(a, b);
  double quotient = (a - rest) / b;
  if (rest != 0 && (rest < 0) != (b < 0)) {
    rest += b;
    quotient -= 1;
  }
  const double below = std::floor(quotient);
  const double nearest = quotient - below > 0.5 ? below + 1 : below;
  return {quotient == 0 ? std::copysign(0.0, a / b) : nearest,
          rest == 0 ? std::copysign(0.0, b) : rest};
}

template <class T, class Multiply>
T power_by_squaring(T base, std::uint64_t exponent, Multiply multiply) {
  T result{1};
  for (; exponent != 0; exponent >>= 1) {
    if ((exponent & 1) != 0) result = multiply(result, base);
    if (exponent > 1) base = multiply(base, base);
  }
  return result;
}

Complex power(Complex base, Complex exponent) {
  const double real = exponent.real();
  if (real < 0 || exponent.imag() != 0) check_divisor(base);
  if (exponent.imag() == 0 && real == std::trunc(real) && std::abs(real) <= 100) {
    const Complex result = power_by_squaring(base, static_cast<std::uint64_t>(std::abs(real)),
                                             [](Complex a, Complex b) { return a * b; });
    return real < 0 ? 1.0 / result : result;
  }
  if (exponent.imag() != 0) return std::pow(base, exponent);
  const double size = std::pow(std::abs(base), real);
  const double angle = std::arg(base) * real;
  return {size * std::cos(angle), size * std::sin(angle)};
}

Value power(double base, double exponent) {
  if (!std::isfinite(base) || !std::isfinite(exponent)) return std::pow(base, exponent);
  if (exponent < 0) check_divisor(base);
  if (base < 0 && exponent != std::trunc(exponent)) return power(Complex(base), Complex(exponent));
  const double result = std::pow(base, exponent);
  if (std::isinf(result)) fail<ArgumentError>("{} ** {} is too large for a float", base, exponent);
  return result;
}

int shift_count(Wide count) {
  if (count < 0) fail<ArgumentError>("a shift count cannot be negative");
  return static_cast<int>(std::min<Wide>(count, 64));
}

Value on_integers(Op op, Wide a, Wide b) {
  switch (op) {
    case Op::add: return Whole(a + b);
    case Op::subtract: return Whole(a - b);
    case Op::multiply: return Whole(product(a, b));
    case Op::divide: return ratio(a, b);
    case Op::floor_divide: return Whole(divide_down(a, b).first);
    case Op::remainder: return Whole(divide_down(a, b).second);
    case Op::pow:
      if (b < 0) return power(static_cast<double>(a), static_cast<double>(b));
      return Whole(power_by_squaring(a, magnitude(b), product));
    case Op::bitwise_and: return Whole(a & b);
    case Op::bitwise_or: return Whole(a | b);
    case Op::bitwise_xor: return Whole(a ^ b);
    case Op::bitwise_left_shift:
      if (shift_count(b) < 64) return Whole(product(a, Wide{1} << b));
      if (a != 0) refuse_overflow();
      return Whole(0);
    case Op::bitwise_right_shift: return Whole(a >> shift_count(b));
    default: refuse_op(op);
  }
}

template <class T>
Value on_field(Op op, T a, T b) {
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: check_divisor(b); return a / b;
    case Op::pow: return power(a, b);
    default: refuse_op(op);
  }
}

Value on_floats(Op op, double a, double b) {
  if (op == Op::floor_divide) return divide_down(a, b).first;
  if (op == Op::remainder) return divide_down(a, b).second;
  return on_field(op, a, b);
}

long double real_part(const Value& number) {
  return number.is<Complex>() ? number.complex().real() : number.real();
}

}  // namespace

Value calculate(Op op, const Value& a, const Value& b) {
  if (const auto left = a.integer(), right = b.integer(); left && right) {
    const Value result = on_integers(op, *left, *right);
    const bool logical = op == Op::bitwise_and || op == Op::bitwise_or || op == Op::bitwise_xor;
    return logical && a.is<bool>() && b.is<bool>() ? Value(result.integer() != 0) : result;
  }
  if (a.is<Complex>() || b.is<Complex>()) return on_field(op, a.complex(), b.complex());
  return on_floats(op, static_cast<double>(a.real()), static_cast<double>(b.real()));
}

bool compare(Op op, const Value& a, const Value& b) {
  const long double left = real_part(a);
  const long double right = real_part(b);
  switch (op) {
    case Op::equal: return left == right && a.complex().imag() == b.complex().imag();
    case Op::not_equal: return !compare(Op::equal, a, b);
    case Op::less: return left < right;
    case Op::less_equal: return left <= right;
    case Op::greater: return left > right;
    case Op::greater_equal: return left >= right;
    default: refuse_op(op);
  }
}

}  // namespace ingot::dynamic

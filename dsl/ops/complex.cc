// Special values follow Annex G of the C standard. Every formula stays in the type of the parts.
#include "dsl/ops/complex.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "dsl/core/checker.h"
#include "dsl/ops/apply.h"
#include "jit/support/fail.h"

namespace ingot::dsl {
namespace {

using jit::Op;
using std::numbers::ln2;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double half_pi = std::numbers::pi / 2;

struct Complex {
  Array re;
  Array im;
};

/// The sizes at which formulas change.
struct Limits {
  double huge;       ///< Sums and moduli of smaller numbers do not overflow.
  double tiny;       ///< Below this, intermediate results may be subnormal.
  double boost;      ///< A power of 4 that takes any subnormal number above `tiny`.
  double dominant;   ///< Beside a larger number, 1 is lost to rounding.
  double exp_limit;  ///< Below this, `exp` does not overflow.
};

Limits limits_of(const Array& part) {
  if (part.dtype() == float32) return {0x1p126, 0x1p-100, 0x1p50, 0x1p25, 88};
  return {0x1p1022, 0x1p-960, 0x1p116, 0x1p54, 709};
}

Complex select(const Array& condition, const Complex& a, const Complex& b) {
  return {select(condition, a.re, b.re), select(condition, a.im, b.im)};
}

Complex operator*(const Complex& z, const Operand& factor) {
  return {z.re * factor, z.im * factor};
}

Complex operator*(const Complex& a, const Complex& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

Complex times_i(const Complex& z) { return {-z.im, z.re}; }
Complex over_i(const Complex& z) { return {z.im, -z.re}; }
Array is_zero(const Complex& z) { return z.re == 0 && z.im == 0; }
Array modulus(const Complex& z) { return hypot(z.re, z.im); }
Array larger_part(const Complex& z) { return maximum(abs(z.re), abs(z.im)); }

/// `a * b`, except that a zero `b` wins over an infinite or NaN `a`.
Array vanishing_product(const Array& a, const Array& b) {
  return select(b == 0, copysign(1, a), a) * b;
}

/// A power of 4 that takes `z` away from both ends of the range.
Array safe_scale(const Complex& z) {
  const Limits limits = limits_of(z.re);
  const Array size = larger_part(z);
  return select(size > limits.huge, 0.25,
                select(size < limits.tiny, limits.boost, ones_like(size)));
}

/// Smith's method, on scaled operands.
Complex divide(const Complex& dividend, const Complex& divisor) {
  const Array dividend_scale = safe_scale(dividend);
  const Array divisor_scale = safe_scale(divisor);
  const Array turn = abs(divisor.re) < abs(divisor.im) || isinf(divisor.im);
  const auto [a, b] = select(turn, over_i(dividend), dividend) * dividend_scale;
  const auto [c, d] = select(turn, over_i(divisor), divisor) * divisor_scale;

  const Array degenerate = isinf(c) || (c == 0 && d == 0);
  const Array ratio = select(degenerate, 0, d / c);
  const Array denominator = select(degenerate, c, c + d * ratio);
  const auto cross = [&](const Array& part) {
    return select(isinf(part), vanishing_product(part, ratio), part * ratio);
  };
  return Complex{(a + cross(b)) / denominator, (b - cross(a)) / denominator} *
         (divisor_scale / dividend_scale);
}

Complex reciprocal(const Complex& z) { return divide({ones_like(z.re), zeros_like(z.re)}, z); }

Complex sign(const Complex& z) {
  const auto direction = [](const Array& part, const Array& other) {
    return select(isinf(other), part * 0, select(isinf(part), copysign(1, part), part));
  };
  const auto [x, y] = Complex{direction(z.re, z.im), direction(z.im, z.re)} * safe_scale(z);
  const Array size = hypot(x, y);
  return select(is_zero(z), Complex{size, size}, Complex{x / size, y / size});
}

Complex sqrt(const Complex& z) {
  const Array scale = safe_scale(z);
  const Complex scaled = z * scale;
  const Array root = sqrt(0.5 * (abs(scaled.re) + modulus(scaled))) / sqrt(scale);
  const Array larger = select(isinf(z.im), infinity, root);
  const Array smaller = select(isinf(z.im) || root == 0, larger, abs(z.im) / (2 * root));
  const Array left = z.re < 0;
  return {select(left, smaller, larger), copysign(select(left, larger, smaller), z.im)};
}

/// `size` at the given angle. Where `halved`, `size` is only the square root of the modulus, which
/// may overflow although the parts do not.
Complex polar(const Array& size, const Array& halved, const Array& angle) {
  const Array rest = select(halved, size, 1);
  return {size * cos(angle) * rest, select(angle == 0, angle, size * sin(angle) * rest)};
}

/// An infinite `x` decides an exponential even if the angle does not exist.
Complex exponential(const Array& x, const Array& size, const Array& halved, const Array& angle) {
  return select(isinf(x) && !isfinite(angle), Complex{size, size * 0}, polar(size, halved, angle));
}

Complex exp(const Complex& z) {
  const Array halved = z.re > limits_of(z.re).exp_limit;
  return exponential(z.re, exp(select(halved, 0.5 * z.re, z.re)), halved, z.im);
}

Complex exp2(const Complex& z) {
  const Array halved = z.re > limits_of(z.re).exp_limit;
  return exponential(z.re, exp2(select(halved, 0.5 * z.re, z.re)), halved, z.im * ln2);
}

Complex expm1(const Complex& z) {
  const Complex power = exp(z);
  const Array near = expm1(z.re) * cos(z.im) - 2 * square(sin(0.5 * z.im));
  return {select(abs(z.re) < 1, near + 0, power.re - 1), power.im};
}

/// `start + a * a + b * b`, accurate even if the terms cancel.
Array add_squares(const Array& start, const Array& a, const Array& b) {
  const Array aa = a * a;
  const Array bb = b * b;
  return ((start + aa) + bb) + (fma(a, a, -aa) + fma(b, b, -bb));
}

/// `log(abs(z))`, for `z` away from the unit circle.
Array log_modulus(const Complex& z) {
  const Array scale = safe_scale(z);
  const Array boosted = select(scale > 1, std::log(limits_of(scale).boost), zeros_like(scale));
  return log(modulus(z * scale)) - select(scale < 1, -2 * ln2, boosted);
}

Complex log(const Complex& z) {
  const Array excess =
      add_squares(full_like(z.re, -1), larger_part(z), minimum(abs(z.re), abs(z.im)));
  const Array near_circle = excess > -0.5 && excess < 3;
  return {select(near_circle, 0.5 * log1p(excess), log_modulus(z)), atan2(z.im, z.re)};
}

Complex log1p(const Complex& z) {
  const Complex shifted = {1 + z.re, z.im};
  const Array excess = add_squares(2 * z.re, z.im, z.re);
  const Array near_circle = excess > -0.5 && excess < 3;
  return {select(near_circle, 0.5 * log1p(excess), log_modulus(shifted)), atan2(z.im, shifted.re)};
}

Complex pow(const Complex& base, const Complex& power) {
  const auto [size, angle] = log(base);
  const Complex result = exp({vanishing_product(size, power.re) - angle * power.im,
                              vanishing_product(size, power.im) + angle * power.re});
  return select(is_zero(power), Complex{ones_like(size), zeros_like(size)}, result);
}

/// `sinh` and `cosh` of a real number, each short of a factor `rest` where it would overflow.
struct Hyperbolic {
  Array sine;
  Array cosine;
  Array rest;
};

Hyperbolic hyperbolic(const Array& x) {
  const Array halved = abs(x) > limits_of(x).exp_limit;
  const Array root = exp(0.5 * abs(x));
  return {select(halved, copysign(0.5 * root, x), sinh(x)), select(halved, 0.5 * root, cosh(x)),
          select(halved, root, 1)};
}

/// `cos(z.im)`, or 1 if it does not exist and an infinite `z.re` decides the result anyway.
Array cosine_of_im(const Complex& z) {
  return select(isinf(z.re) && !isfinite(z.im), 1, cos(z.im));
}

Complex sinh(const Complex& z) {
  const auto [sine, cosine, rest] = hyperbolic(z.re);
  return {vanishing_product(cosine_of_im(z), sine) * rest,
          select(z.im == 0, z.im, cosine * sin(z.im) * rest)};
}

Complex cosh(const Complex& z) {
  const auto [sine, cosine, rest] = hyperbolic(z.re);
  return {cosine * cosine_of_im(z) * rest,
          select(z.im == 0, copysign(1, z.re) * z.im, vanishing_product(sin(z.im), sine) * rest)};
}

Complex tanh(const Complex& z) {
  const auto& [x, y] = z;
  const Array sine = sinh(x);
  const Array cosine = cos(y);
  const Array turn = sin(y) * cosine;
  const Array denominator = sine * sine + cosine * cosine;
  const Complex near = {select(x == 0, x, sine * cosh(x) / denominator), turn / denominator};

  const Array decay = exp(-abs(x));
  const Complex far = {copysign(1, x),
                       select(isfinite(y), 4 * turn * decay * decay, copysign(0, y))};
  const Array saturated = abs(x) > std::log(limits_of(x).dominant) && (isfinite(y) || isinf(x));
  const Complex result = select(saturated, far, near);
  return {result.re, select(y == 0, y, result.im)};
}

/// The pieces of Kahan's formulas for `asin` and `acos`, which get the branch cuts right.
struct Arc {
  Complex below;  ///< `sqrt(1 - z)`.
  Complex above;  ///< `sqrt(1 + z)`.
  Array far;      ///< Whether 1 is negligible beside `z`.
  Array height;   ///< The imaginary part of `asin(z)`.
};

Arc arc(const Complex& z) {
  const Complex below = sqrt({1 - z.re, -z.im});
  const Complex above = sqrt({1 + z.re, z.im});
  const Array far = modulus(z) > limits_of(z.re).dominant;
  const Array near = asinh(below.re * above.im - below.im * above.re);
  return {below, above, far, copysign(select(far, log_modulus(z) + ln2, near), z.im)};
}

Complex asin(const Complex& z) {
  const auto [below, above, far, height] = arc(z);
  const Array run = select(far, abs(z.im), below.re * above.re - below.im * above.im);
  return {select(z.re == 0, z.re, atan2(z.re, run)), height};
}

Complex acos(const Complex& z) {
  const auto [below, above, far, height] = arc(z);
  const Array angle = atan2(select(far, abs(z.im), below.re), select(far, z.re, above.re));
  return {select(z.re == 0, half_pi, select(far, angle, 2 * angle)), -height};
}

Complex acosh(const Complex& z) {
  const auto [angle, height] = acos(z);
  return {abs(height), copysign(angle, z.im)};
}

Complex atanh(const Complex& z) {
  const double dominant = limits_of(z.re).dominant;
  const Array x = abs(z.re);
  const Array& y = z.im;
  const Array gap = 1 - x;
  const Array at_pole = gap == 0 && abs(y) < 1 / dominant;
  const Complex near = {
      select(at_pole, 0.5 * (ln2 - log(abs(y))), 0.25 * log1p(4 * x / (gap * gap + y * y))),
      0.5 * atan2(2 * y, gap * (1 + x) - y * y)};

  const Array half_size = modulus(z * 0.5);
  const Complex far = {select(isinf(half_size), 0, 0.25 * x / half_size / half_size),
                       select(isnan(y), y, copysign(half_pi, y))};
  const Complex result = select(half_size > dominant, far, near);
  return {copysign(select(x == 0, x, result.re), z.re), result.im};
}

Complex complex_result(Op op, const Complex& z, const Complex& w) {
  switch (op) {
    case Op::add: return {z.re + w.re, z.im + w.im};
    case Op::subtract: return {z.re - w.re, z.im - w.im};
    case Op::multiply: return z * w;
    case Op::divide: return divide(z, w);
    case Op::pow: return pow(z, w);
    case Op::negative: return {-z.re, -z.im};
    case Op::conj: return {z.re, -z.im};
    case Op::round: return {round(z.re), round(z.im)};
    case Op::sign: return sign(z);
    case Op::square: return z * z;
    case Op::reciprocal: return reciprocal(z);
    case Op::sqrt: return sqrt(z);
    case Op::rsqrt: return reciprocal(sqrt(z));
    case Op::exp: return exp(z);
    case Op::exp2: return exp2(z);
    case Op::expm1: return expm1(z);
    case Op::log: return log(z);
    case Op::log1p: return log1p(z);
    case Op::log2: return log(z) * std::numbers::log2e;
    case Op::log10: return log(z) * std::numbers::log10e;
    case Op::sin: return over_i(sinh(times_i(z)));
    case Op::cos: return cosh(times_i(z));
    case Op::tan: return over_i(tanh(times_i(z)));
    case Op::asin: return asin(z);
    case Op::acos: return acos(z);
    case Op::atan: return over_i(atanh(times_i(z)));
    case Op::sinh: return sinh(z);
    case Op::cosh: return cosh(z);
    case Op::tanh: return tanh(z);
    case Op::asinh: return over_i(asin(times_i(z)));
    case Op::acosh: return acosh(z);
    case Op::atanh: return atanh(z);
    default: fail<InternalError>("internal error: {} has no complex form", jit::info(op).name);
  }
}

}  // namespace

// It is `divide` with an imaginary part of 0, which leaves only a NaN or a zero's sign to cross
// over.
Array divide_by_real(const Array& z, const Array& divisor) {
  const CheckedCall call("a complex division");
  const Array ratio = select(isinf(divisor) || divisor == 0, 0, copysign(0, divisor));
  const auto cross = [&](const Array& part) { return clip(part, -1, 1) * ratio; };
  return make_complex((real(z) + cross(imag(z))) / divisor, (imag(z) - cross(real(z))) / divisor);
}

Array apply_complex(Op op, std::span<const Array> operands) {
  if (op == Op::positive) return operands.front();
  const CheckedCall call("complex arithmetic");
  const Complex z = {real(operands.front()), imag(operands.front())};
  const Complex w = operands.size() > 1 ? Complex{real(operands[1]), imag(operands[1])} : z;
  switch (op) {
    case Op::abs: return modulus(z);
    case Op::isfinite: return isfinite(z.re) && isfinite(z.im);
    case Op::isinf: return isinf(z.re) || isinf(z.im);
    case Op::isnan: return isnan(z.re) || isnan(z.im);
    case Op::equal: return z.re == w.re && z.im == w.im;
    case Op::not_equal: return z.re != w.re || z.im != w.im;
    default: break;
  }
  const auto [re, im] = complex_result(op, z, w);
  return make_complex(re, im);
}

}  // namespace ingot::dsl

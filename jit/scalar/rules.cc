#include "jit/scalar/rules.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "jit/kernel/value.h"
#include "jit/support/fail.h"

namespace ingot::jit {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::ln2;
using std::numbers::log10e;
using std::numbers::log2e;
using std::numbers::pi;

/// What an expansion works on: kernel values, with the operators of "jit/kernel/value.h". With one
/// operand, `b` is `a` again.
struct Inputs {
  Value a, b;
  const Target& target;

  /// Another op on floats, which is expanded in its turn.
  [[nodiscard]] Value call(Op op, Value x) const { return expand_float(op, {x}, target); }
};
using In = const Inputs&;

/// Where a derivative is taken: at `y = op(a, b)`, by operand number `k`.
struct Point {
  const Expression &a, &b, &y;
  int k;

  [[nodiscard]] const Expression& own() const { return k == 0 ? a : b; }
  [[nodiscard]] const Expression& other() const { return k == 0 ? b : a; }
  [[nodiscard]] Expression number(double value) const { return constant(y.type, value); }
};
using At = const Point&;

struct Rule {
  Op op;
  /// An op that takes floats and gives one must have this. If it is always 0, it is `flat`.
  std::function<std::optional<Partial>(At t)> derivative = {};
  /// An op with no expansion is a primitive, which each back end translates.
  Value (*on_floats)(In x) = nullptr;
  Value (*on_integers)(In x) = nullptr;
};

// The longer expansions.

struct Division {
  Value quotient;
  Value remainder;
};

/// `a / b` for 64 bits, which no vector divides. Two estimates in float64 each fall a little short.
Value estimated_quotient(Value a, Value b) {
  const bool with_sign = is_signed(a.type());
  const auto size = [&](Value x) { return with_sign ? convert(apply(Op::abs, x), uint64) : x; };
  const Value divisor = size(b);
  const Value inverse = (1 - 0x1p-50) / convert(divisor, float64);
  Value rest = size(a);
  Value quotient = like(rest, 0);
  for (int step = 0; step < 2; ++step) {
    const Value part = convert(convert(rest, float64) * inverse, uint64);
    quotient = quotient + part;
    rest = rest - part * divisor;
  }
  quotient = convert(select(rest >= divisor, quotient + 1, quotient), a.type());
  return with_sign ? select((a ^ b) < 0, 0 - quotient, quotient) : quotient;
}

/// For int16 and int32, in floats of twice the bits. `(a + 0.5 * sign(b)) / b` has the floor of
/// `a / b`, and is further from any integer than it errs. Taking away a half makes that the nearest
/// integer, which an addition leaves in the low bits. Little of it depends on `a`.
Division divide_through_floats(Value a, Value b) {
  const bool is_wide = a.type() == int32;
  const DType real = is_wide ? float64 : float32;
  const Value inverse = select(b == 0, 0, 1 / convert(b, real));
  const Value near = convert(a, real) * inverse + (0.5 * abs(inverse) - 0.5);
  const Value quotient = convert(as_signed(near + (is_wide ? 0x1.8p52 : 0x1.8p23)), a.type());
  return {quotient, (a & select(b == 0, 0, like(b, -1))) - quotient * b};
}

/// Python's `divmod`, with 0 for a zero divisor and no trap at `lowest / -1`.
Division divide_integers(Value a, Value b, const Target& target) {
  if (target.is_simd() && (a.type() == int16 || a.type() == int32))
    return divide_through_floats(a, b);
  const bool with_sign = is_signed(a.type());
  const Value unsafe = with_sign ? (b == 0) | (b == -1) : b == 0;
  const Value divisor = select(unsafe, 1, b);
  // Only the widest vectors convert 64-bit integers to floats.
  const Value quotient = bits_of(a.type()) == 64 && target.vector_bytes == 64
                             ? estimated_quotient(a, divisor)
                             : apply(Op::quotient, a, divisor);
  const Value remainder = a - quotient * divisor;
  if (!with_sign) return {select(unsafe, 0, quotient), remainder};
  const Value rounded_up = (remainder != 0) & ((remainder ^ b) < 0);
  return {select(unsafe, (0 - a) & b, select(rounded_up, quotient - 1, quotient)),
          select(rounded_up, remainder + b, remainder)};
}

/// Python's `divmod`. The quotient comes from the exact remainder, so the two agree. But beside an
/// infinity it is `a / b`, as the array API standard prefers.
Division divide_floats(Value a, Value b, const Target& target) {
  const Value truncated = expand_float(Op::modulo, {a, b}, target);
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

Value sigmoid(In x) {
  const Value small = x.call(Op::exp, -abs(x.a));
  const Value numerator = select(x.a < 0, small, 1);
  const Value estimate = numerator / (1 + small);
  // A Newton step removes the rounding error of `1 + small`, which would pass 2 ulp.
  return estimate + (numerator - estimate - estimate * small) * (1 - 0.5 * small);
}

Value logaddexp(In x) {
  const Value rest = x.call(Op::log1p, x.call(Op::exp, -abs(x.a - x.b)));
  return select(x.a == x.b, x.a + ln2, apply(Op::maximum, x.a, x.b) + rest);
}

// The longer derivatives.

Expression call(Op op, const Expression& x) { return term(op, {x}); }

std::optional<Partial> flat(At /*t*/) { return std::nullopt; }

/// The derivative of `lgamma`: reflected to the positive side, moved up by 10, and then Stirling's
/// series.
Expression digamma(const Expression& x) {
  const Expression z = select(x < 0, 1 - x, x);
  Expression passed = 1 / z;
  for (int k = 1; k < 10; ++k) passed = passed + 1 / (z + k);
  const Expression r = call(Op::square, 1 / (z + 10));
  Expression series = constant(x.type, -691.0 / 32760);
  for (const double coefficient : {1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12})
    series = series * r + coefficient;
  const Expression positive = call(Op::log, z + 10) - 0.5 / (z + 10) - series * r - passed;
  return select(x < 0, positive - pi / call(Op::tan, pi * (x - call(Op::round, x))), positive);
}

/// It takes the quotient that was used, which `a / b` may round across.
Expression remainder_slope(At t) {
  return t.k == 0 ? t.number(1) : call(Op::round, (t.y - t.a) / t.b);
}

Expression power_slope(At t) {
  if (t.k == 1) return t.y * call(Op::log, select(t.a == 0, t.number(1), t.a));
  return t.b * term(Op::pow, {t.a, select((t.a == 0) & (t.b == 0), t.number(0), t.b - 1)});
}

Expression angle_slope(At t) {
  const Expression radius = term(Op::hypot, {t.a, t.b});
  return select((radius == 0) | call(Op::isinf, radius), t.number(0),
                (t.k == 0 ? t.b : -t.a) / radius / radius);
}

Expression logaddexp_slope(At t) {
  const Expression both_infinite = (t.own() == t.other()) & call(Op::isinf, t.own());
  return call(Op::sigmoid, select(both_infinite, t.number(0), t.own() - t.other()));
}

/// A tie is shared.
Partial limit_slope(At t) {
  return {select(t.a == t.b, t.number(0.5), t.number(1)),
          (t.own() == t.y) | call(Op::isnan, t.own())};
}

std::optional<Partial> copysign_slope(At t) {
  if (t.k == 1) return std::nullopt;
  return term(Op::copysign, {t.number(1), t.a}) * term(Op::copysign, {t.number(1), t.b});
}

const Rule& rule_of(Op op) {
  // Each row has the op, its derivative, its expansion on floats, and its expansion on integers.
  static const std::vector<Rule>& rules = *new std::vector<Rule>{
      {Op::square, [](At t) { return 2 * t.a; }, [](In x) { return x.a * x.a; },
       [](In x) { return x.a * x.a; }},
      {Op::reciprocal, [](At t) { return -(t.y * t.y); }, [](In x) { return 1 / x.a; }},
      {Op::rsqrt, [](At t) { return -0.5 * t.y / t.a; },
       [](In x) { return 1 / apply(Op::sqrt, x.a); }},
      {Op::sigmoid, [](At t) { return t.y * (1 - t.y); }, sigmoid},
      {Op::logaddexp, logaddexp_slope, logaddexp},
      {Op::floor_divide, flat, [](In x) { return divide_floats(x.a, x.b, x.target).quotient; },
       [](In x) { return divide_integers(x.a, x.b, x.target).quotient; }},
      {Op::remainder, remainder_slope,
       [](In x) { return divide_floats(x.a, x.b, x.target).remainder; },
       [](In x) { return divide_integers(x.a, x.b, x.target).remainder; }},
      {Op::pow, power_slope, nullptr, [](In x) { return integer_power(x.a, x.b); }},
      {Op::abs, [](At t) { return call(Op::sign, t.a); }, nullptr,
       [](In x) { return is_signed(x.a.type()) ? abs(x.a) : x.a; }},
      {Op::sign, flat,
       [](In x) { return select(x.a > 0, 1, select(x.a < 0, -1, select(x.a == 0, 0, x.a))); },
       [](In x) { return convert(x.a > 0, x.a.type()) - convert(x.a < 0, x.a.type()); }},
      {Op::nextafter, [](At t) { return t.k == 0 ? Partial(t.number(1)) : flat(t); },
       [](In x) {
         return bitcast(next_after(as_unsigned(x.a), as_unsigned(x.b), x.a, x.b), x.a.type());
       }},

      // These give no floats, and so have no derivative.
      {Op::signbit, nullptr, [](In x) { return as_signed(x.a) < 0; }, [](In x) { return x.a < 0; }},
      {Op::isnan, nullptr, [](In x) { return apply(Op::not_equal, x.a, x.a); }},
      {Op::isinf, nullptr, [](In x) { return abs(x.a) == INFINITY; }},
      {Op::isfinite, nullptr, [](In x) { return abs(x.a) < INFINITY; }},
      {Op::bitwise_left_shift, nullptr, nullptr,
       [](In x) { return shift(Op::shift_left, x.a, x.b); }},
      {Op::bitwise_right_shift, nullptr, nullptr,
       [](In x) { return shift(Op::shift_right, x.a, x.b); }},

      // These need no expansion here.
      {Op::positive, [](At t) { return t.number(1); }},
      {Op::real, [](At t) { return t.number(1); }},
      {Op::conj, [](At t) { return t.number(1); }},
      {Op::negative, [](At t) { return t.number(-1); }},
      {Op::exp, [](At t) { return t.y; }},
      {Op::exp2, [](At t) { return ln2 * t.y; }},
      {Op::expm1, [](At t) { return call(Op::exp, t.a); }},
      {Op::log, [](At t) { return 1 / t.a; }},
      {Op::log1p, [](At t) { return 1 / (1 + t.a); }},
      {Op::log2, [](At t) { return log2e / t.a; }},
      {Op::log10, [](At t) { return log10e / t.a; }},
      {Op::sqrt, [](At t) { return 0.5 / t.y; }},
      {Op::cbrt, [](At t) { return 1 / (3 * t.y * t.y); }},
      {Op::sin, [](At t) { return call(Op::cos, t.a); }},
      {Op::cos, [](At t) { return -call(Op::sin, t.a); }},
      {Op::tan, [](At t) { return 1 + t.y * t.y; }},
      {Op::asin, [](At t) { return call(Op::rsqrt, (1 - t.a) * (1 + t.a)); }},
      {Op::acos, [](At t) { return -call(Op::rsqrt, (1 - t.a) * (1 + t.a)); }},
      {Op::atan, [](At t) { return 1 / (1 + t.a * t.a); }},
      {Op::sinh, [](At t) { return call(Op::cosh, t.a); }},
      {Op::cosh, [](At t) { return call(Op::sinh, t.a); }},
      {Op::tanh, [](At t) { return (1 - t.y) * (1 + t.y); }},
      {Op::asinh, [](At t) { return 1 / term(Op::hypot, {t.a, t.number(1)}); }},
      {Op::acosh, [](At t) { return call(Op::rsqrt, t.a - 1) * call(Op::rsqrt, t.a + 1); }},
      {Op::atanh, [](At t) { return 1 / ((1 - t.a) * (1 + t.a)); }},
      {Op::erf, [](At t) { return 2 * inv_sqrtpi * call(Op::exp, -(t.a * t.a)); }},
      {Op::erfc, [](At t) { return -2 * inv_sqrtpi * call(Op::exp, -(t.a * t.a)); }},
      {Op::lgamma, [](At t) { return digamma(t.a); }},
      {Op::add, [](At t) { return t.number(1); }},
      {Op::subtract, [](At t) { return t.number(t.k == 0 ? 1 : -1); }},
      {Op::multiply, [](At t) { return t.other(); }},
      {Op::fma, [](At t) { return t.k == 2 ? t.number(1) : t.other(); }},
      {Op::divide, [](At t) { return t.k == 0 ? 1 / t.b : -(t.y / t.b); }},
      {Op::hypot, [](At t) { return select(t.y == 0, t.number(0), t.own() / t.y); }},
      {Op::select, [](At t) { return Partial(t.number(1), t.k == 1 ? t.a : !t.a); }},
      {Op::modulo, remainder_slope},
      {Op::atan2, angle_slope},
      {Op::minimum, limit_slope},
      {Op::maximum, limit_slope},
      {Op::copysign, copysign_slope},
      {Op::ceil, flat},
      {Op::floor, flat},
      {Op::round, flat},
      {Op::trunc, flat},
      {Op::imag, flat},
  };
  static const Rule& none = *new Rule{};
  const auto found = std::ranges::find(rules, op, &Rule::op);
  return found != rules.end() ? *found : none;
}

Value expand_with(Value (*expansion)(In x), Op op, const Values& x, const Target& target) {
  return expansion != nullptr ? expansion({x[0], x[x.size() > 1], target})
                              : x[0].builder->apply(op, x);
}

}  // namespace

Value next_after(Value from_bits, Value to_bits, Value from, Value to) {
  const Value sign = like(to_bits, std::uint64_t{1} << (bits_of(to_bits.type()) - 1));
  const Value stepped = select((to > from) ^ (from > 0), from_bits - 1, from_bits + 1);
  const Value moved = select(from == 0, (to_bits & sign) | 1, stepped);
  return select(from != from, from_bits, select((from == to) | (to != to), to_bits, moved));
}

Value expand_integer(Op op, const Values& operands, const Target& target) {
  return expand_with(rule_of(op).on_integers, op, operands, target);
}

Value expand_float(Op op, const Values& operands, const Target& target) {
  if (target.expand_math != nullptr) {
    if (const Value own = target.expand_math(op, operands)) return own;
  }
  return expand_with(rule_of(op).on_floats, op, operands, target);
}

std::optional<Partial> partial(Op op, int k, std::span<const Expression> x, const Expression& y) {
  const Rule& rule = rule_of(op);
  if (!rule.derivative) fail<TypeError>("{} has no derivative rule", info(op).name);
  return rule.derivative({x[0], x[x.size() > 1], y, k});
}

}  // namespace ingot::jit

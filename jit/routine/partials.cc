#include "jit/routine/partials.h"

#include <numbers>

#include "jit/fail.h"
#include "jit/routine/term.h"

namespace ingot::jit {
namespace {

using std::numbers::pi;

Expression call(Op op, const Expression& x) { return term(op, {x}); }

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

/// Of an op with one operand.
std::optional<Expression> slope(Op op, const Expression& x, const Expression& y) {
  using enum Op;
  const auto number = [&](double value) { return constant(y.type, value); };
  switch (op) {
    case positive:
    case real:
    case conj: return number(1);
    case negative: return number(-1);
    case abs: return call(sign, x);
    case square: return 2 * x;
    case reciprocal: return -(y * y);
    case sqrt: return 0.5 / y;
    case rsqrt: return -0.5 * y / x;
    case cbrt: return 1 / (3 * y * y);
    case exp: return y;
    case exp2: return std::numbers::ln2 * y;
    case expm1: return call(exp, x);
    case log: return 1 / x;
    case log1p: return 1 / (1 + x);
    case log2: return std::numbers::log2e / x;
    case log10: return std::numbers::log10e / x;
    case sigmoid: return y * (1 - y);
    case sin: return call(cos, x);
    case cos: return -call(sin, x);
    case tan: return 1 + y * y;
    case asin: return call(rsqrt, (1 - x) * (1 + x));
    case acos: return -call(rsqrt, (1 - x) * (1 + x));
    case atan: return 1 / (1 + x * x);
    case sinh: return call(cosh, x);
    case cosh: return call(sinh, x);
    case tanh: return (1 - y) * (1 + y);
    case asinh: return 1 / term(hypot, {x, number(1)});
    case acosh: return call(rsqrt, x - 1) * call(rsqrt, x + 1);
    case atanh: return 1 / ((1 - x) * (1 + x));
    case erf: return 2 * std::numbers::inv_sqrtpi * call(exp, -(x * x));
    case erfc: return -2 * std::numbers::inv_sqrtpi * call(exp, -(x * x));
    case lgamma: return digamma(x);
    case sign:
    case ceil:
    case floor:
    case round:
    case trunc:
    case imag: return std::nullopt;
    default: fail<TypeError>("{} has no derivative rule", info(op).name);
  }
}

}  // namespace

std::optional<Partial> partial(Op op, int k, std::span<const Expression> x, const Expression& y) {
  const auto number = [&](double value) { return constant(y.type, value); };
  if (x.size() == 1) {
    const std::optional<Expression> factor = slope(op, x[0], y);
    return factor ? std::optional(Partial{*factor}) : std::nullopt;
  }
  const Expression& a = x[0];
  const Expression& b = x[1];
  const Expression& own = x[k];
  const Expression& other = x[k == 0 ? 1 : 0];
  switch (op) {
    case Op::select: return Partial{number(1), k == 1 ? a : !a};
    case Op::add: return Partial{number(1)};
    case Op::subtract: return Partial{number(k == 0 ? 1 : -1)};
    case Op::multiply: return Partial{other};
    case Op::fma: return Partial{k == 2 ? number(1) : other};
    case Op::divide: return Partial{k == 0 ? 1 / b : -(y / b)};
    // The quotient that was used, which `a / b` may round across.
    case Op::remainder:
    case Op::modulo: return Partial{k == 0 ? number(1) : call(Op::round, (y - a) / b)};
    case Op::pow:
      if (k == 0)
        return Partial{b * term(Op::pow, {a, select((a == 0) & (b == 0), number(0), b - 1)})};
      return Partial{y * call(Op::log, select(a == 0, number(1), a))};
    case Op::hypot: return Partial{select(y == 0, number(0), own / y)};
    case Op::atan2: {
      const Expression radius = term(Op::hypot, {a, b});
      return Partial{select((radius == 0) | call(Op::isinf, radius), number(0),
                            (k == 0 ? b : -a) / radius / radius)};
    }
    case Op::logaddexp:
      return Partial{
          call(Op::sigmoid, select((own == other) & call(Op::isinf, own), number(0), own - other))};
    // A tie is shared.
    case Op::minimum:
    case Op::maximum:
      return Partial{select(a == b, number(0.5), number(1)), (own == y) | call(Op::isnan, own)};
    case Op::copysign:
      if (k == 1) return std::nullopt;
      return Partial{term(Op::copysign, {number(1), a}) * term(Op::copysign, {number(1), b})};
    case Op::nextafter: return k == 0 ? std::optional(Partial{number(1)}) : std::nullopt;
    case Op::floor_divide: return std::nullopt;
    default: fail<TypeError>("{} has no derivative rule", info(op).name);
  }
}

}  // namespace ingot::jit

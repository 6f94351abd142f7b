#include "backends/math/inline.h"

#include "backends/math/functions.h"

namespace ingot::math {

Value expand_math(jit::Op op, const jit::Values& operands) {
  using jit::Op;
  const Value x = operands.front();
  const Value y = operands.back();
  switch (op) {
    case Op::exp: return exp(x);
    case Op::exp2: return exp2(x);
    case Op::expm1: return expm1(x);
    case Op::sigmoid: return sigmoid(x);
    case Op::tanh: return tanh(x);
    case Op::erf: return erf(x);
    case Op::log: return log(x);
    case Op::log2: return log2(x);
    case Op::log10: return log10(x);
    case Op::log1p: return log1p(x);
    case Op::pow: return pow(x, y);
    case Op::modulo: return fmod(x, y);
    case Op::sinh: return sinh(x);
    case Op::cosh: return cosh(x);
    case Op::erfc: return erfc(x);
    case Op::asinh: return asinh(x);
    case Op::acosh: return acosh(x);
    case Op::atanh: return atanh(x);
    case Op::lgamma: return lgamma(x);
    case Op::cbrt: return cbrt(x);
    case Op::tan: return tan(x);
    case Op::asin: return asin(x);
    case Op::acos: return acos(x);
    case Op::sin: return sin(x);
    case Op::cos: return cos(x);
    case Op::atan: return atan(x);
    case Op::atan2: return atan2(x, y);
    case Op::hypot: return hypot(x, y);
    default: return {};
  }
}

}  // namespace ingot::math

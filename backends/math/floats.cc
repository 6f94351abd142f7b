#include "backends/math/floats.h"

#include <cmath>
#include <cstddef>

namespace ingot::math {
namespace {

/// Horner's rule in `x * x` on pairs of terms, whose chain of dependences is half as long.
Value paired_polynomial(Value x, Coefficients coefficients) {
  const auto pair = [&](std::size_t index) {
    if (index + 1 == coefficients.size()) return like(x, coefficients[index]);
    return fma(x, coefficients[index + 1], coefficients[index]);
  };
  std::size_t index = (coefficients.size() - 1) / 2 * 2;
  Value sum = pair(index);
  while (index > 0) {
    index -= 2;
    sum = fma(sum, x * x, pair(index));
  }
  return sum;
}

}  // namespace

Value to_bits(Value x) { return bitcast(x, by_type<DType>(x, uint32, uint64)); }

Value with_sign_of(Value magnitude, Value x) {
  return bitcast(to_bits(magnitude) ^ (to_bits(x) & to_bits(like(x, -0.0))), x.type());
}

Value outside(Value x, double low, double high) {
  const Value first = to_bits(like(x, low));
  return to_bits(x) - first >= to_bits(like(x, high)) - first;
}

Whole nearest_whole(Value x, double factor, int offset) {
  // Near this number, floats are 1 apart.
  const double shifter = std::ldexp(1.5, fraction_bits(x)) + offset;
  const Value shifted = fma(x, factor, shifter);
  return {shifted - shifter, to_bits(shifted)};
}

Value power_of_two(Value bits) {
  return bits.type() == uint32 ? bitcast(bits << 23, float32) : bitcast(bits << 52, float64);
}

Split split(Value model, long double constant) {
  const double high = by_type(model, static_cast<float>(constant), static_cast<double>(constant));
  return {high, static_cast<double>(constant - high)};
}

Value polynomial(Value x, Coefficients coefficients) {
  // The first terms decide the rounding error, which is least by Horner's rule.
  constexpr std::size_t leading = 2;
  constexpr std::size_t longest_chain = 9;
  const bool paired = coefficients.size() > longest_chain;
  std::size_t index = paired ? leading : coefficients.size() - 1;
  Value sum = paired_polynomial(x, coefficients.subspan(index));
  while (index > 0) sum = fma(sum, x, coefficients[--index]);
  return sum;
}

Value or_library(Value usual, Value rare, jit::Op op, const jit::Values& operands) {
  jit::Values carried = {rare, usual};
  carried.insert(carried.end(), operands.begin(), operands.end());
  return usual.builder->when(carried, [op](jit::Values inner) {
    // The library passes over a lane that is all NaN.
    jit::Values wanted;
    for (const Value x : std::span(inner).subspan(2))
      wanted.push_back(select(inner[0], x, not_a_number));
    const Value exact = inner[0].builder->apply(op, wanted);
    inner[1] = select(inner[0], exact, inner[1]);
    return inner;
  })[1];
}

}  // namespace ingot::math

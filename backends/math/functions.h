// The inline functions, for float32 and float64. Each is within 2 ulp over the whole range.
#pragma once

#include "backends/math/floats.h"

namespace ingot::math {

// exponential.cc
Value exp(Value x);
Value exp2(Value x);
Value expm1(Value x);
Value sigmoid(Value x);
Value tanh(Value x);
Value erf(Value x);

// logarithm.cc
Value log(Value x);
Value log2(Value x);
Value log10(Value x);
Value log1p(Value x);
Value float32_pow(Value x, Value y);

// trigonometry.cc
Value sin(Value x);
Value cos(Value x);
Value atan(Value x);
Value atan2(Value y, Value x);
Value hypot(Value x, Value y);

}  // namespace ingot::math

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
Value sinh(Value x);
Value cosh(Value x);
Value erf(Value x);
Value erfc(Value x);

// logarithm.cc
Value log(Value x);
Value log2(Value x);
Value log10(Value x);
Value log1p(Value x);
Value pow(Value x, Value y);
Value asinh(Value x);
Value acosh(Value x);
Value atanh(Value x);
Value lgamma(Value x);
Value cbrt(Value x);

// trigonometry.cc
Value sin(Value x);
Value cos(Value x);
Value tan(Value x);
Value asin(Value x);
Value acos(Value x);
Value atan(Value x);
Value atan2(Value y, Value x);
Value hypot(Value x, Value y);
Value fmod(Value x, Value y);

}  // namespace ingot::math

// Elementwise functions, named as in the Python array API standard. Arguments broadcast and promote
// as in NumPy 2, and an `Operand` is an array or a host number.
#pragma once

#include <ingot/array.h>

#include <optional>

namespace ingot {

/// `a` where the bool `condition` holds, else `b`. The arm not taken leaves no trace.
Array select(const Array& condition, const Operand& a, const Operand& b);
/// Another name for `select`.
Array where(const Array& condition, const Operand& a, const Operand& b);
/// Sets `a = select(keep, a, b)`.
void replace(Array& a, const Array& keep, const Operand& b);

/// Converts values. Float to integer truncates and saturates, and NaN gives 0.
Array astype(const Array& x, DType dtype);
/// Reads the same bits as another real type of the same size.
Array bitcast(const Array& x, DType dtype);

// Arithmetic. Integers wrap. Real results are correctly rounded and never contracted.
Array add(const Operand& a, const Operand& b);
Array subtract(const Operand& a, const Operand& b);
Array multiply(const Operand& a, const Operand& b);
/// True division: integers give float64.
Array divide(const Operand& a, const Operand& b);
/// Python's `//`. An integer divided by 0 gives 0.
Array floor_divide(const Operand& a, const Operand& b);
/// Python's `%`, with the sign of `b`. An integer modulo 0 gives 0.
Array remainder(const Operand& a, const Operand& b);
/// Exact for integers, and for a host exponent of 2, 1, 0, -1 or 0.5.
Array pow(const Operand& a, const Operand& b);
/// `a * b + c`, rounded once.
Array fma(const Operand& a, const Operand& b, const Operand& c);
Array negative(const Array& x);
Array positive(const Array& x);
Array abs(const Array& x);
Array sign(const Array& x);
Array square(const Array& x);
Array reciprocal(const Array& x);
Array sqrt(const Array& x);
/// `1 / sqrt(x)`.
Array rsqrt(const Array& x);
Array cbrt(const Array& x);
Array hypot(const Operand& a, const Operand& b);

// Limits. NaN wins.
Array minimum(const Operand& a, const Operand& b);
Array maximum(const Operand& a, const Operand& b);
/// Keeps `x` between the limits, and keeps its type. `{}` leaves a side open.
Array clip(const Array& x, const std::optional<Operand>& min = {},
           const std::optional<Operand>& max = {});

// Rounding to whole numbers, in the same type. `round` takes ties to even.
Array ceil(const Array& x);
Array floor(const Array& x);
Array round(const Array& x);
Array trunc(const Array& x);

// Exponentials and logarithms.
Array exp(const Array& x);
Array exp2(const Array& x);
Array expm1(const Array& x);
Array log(const Array& x);
Array log1p(const Array& x);
Array log2(const Array& x);
Array log10(const Array& x);
/// `log(exp(a) + exp(b))`, without overflow.
Array logaddexp(const Operand& a, const Operand& b);
/// `1 / (1 + exp(-x))`.
Array sigmoid(const Array& x);

// Trigonometric and hyperbolic functions.
Array sin(const Array& x);
Array cos(const Array& x);
Array tan(const Array& x);
Array asin(const Array& x);
Array acos(const Array& x);
Array atan(const Array& x);
/// The angle of the point with y = `a` and x = `b`.
Array atan2(const Operand& a, const Operand& b);
Array sinh(const Array& x);
Array cosh(const Array& x);
Array tanh(const Array& x);
Array asinh(const Array& x);
Array acosh(const Array& x);
Array atanh(const Array& x);

// Special functions.
Array erf(const Array& x);
Array erfc(const Array& x);
Array lgamma(const Array& x);

// The parts of a floating-point number.
Array isfinite(const Array& x);
Array isinf(const Array& x);
Array isnan(const Array& x);
Array signbit(const Array& x);
Array copysign(const Operand& a, const Operand& b);
Array nextafter(const Operand& a, const Operand& b);

// The parts of a complex number.
Array real(const Array& x);
Array imag(const Array& x);
Array conj(const Array& x);

// Comparisons. They are exact between int64 and uint64.
Array equal(const Operand& a, const Operand& b);
Array not_equal(const Operand& a, const Operand& b);
Array less(const Operand& a, const Operand& b);
Array less_equal(const Operand& a, const Operand& b);
Array greater(const Operand& a, const Operand& b);
Array greater_equal(const Operand& a, const Operand& b);

// Logic. Any value but 0 is true.
Array logical_and(const Operand& a, const Operand& b);
Array logical_or(const Operand& a, const Operand& b);
Array logical_xor(const Operand& a, const Operand& b);
Array logical_not(const Array& x);

// Bits. A shift by the width or more gives 0, or -1 for a negative value shifted right.
Array bitwise_and(const Operand& a, const Operand& b);
Array bitwise_or(const Operand& a, const Operand& b);
Array bitwise_xor(const Operand& a, const Operand& b);
Array bitwise_left_shift(const Operand& a, const Operand& b);
Array bitwise_right_shift(const Operand& a, const Operand& b);
Array bitwise_invert(const Array& x);

}  // namespace ingot

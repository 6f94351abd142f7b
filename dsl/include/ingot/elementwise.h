// Elementwise functions, named as in the Python array API standard. Arguments broadcast and promote
// as in NumPy 2, and an `Operand` is an array or a host number.
//
// They let go of a temporary at once, not at the end of the statement. So `eval_into(x, 2 * x + 1)`
// can see that nothing else will read the old `x`.
#pragma once

#include <ingot/array.h>

#include <optional>

namespace ingot {

/// `a` where the bool `condition` holds, else `b`. The arm not taken leaves no trace.
Array select(Array condition, Operand a, Operand b);
/// Another name for `select`.
Array where(Array condition, Operand a, Operand b);
/// Sets `a = select(keep, a, b)`.
void replace(Array& a, const Array& keep, const Operand& b);

/// Converts values. Float to integer truncates and saturates, and NaN gives 0.
Array astype(Array x, DType dtype);
/// Reads the same bits as another real type of the same size.
Array bitcast(Array x, DType dtype);

// Arithmetic. Integers wrap. Real results are correctly rounded and never contracted.
Array add(Operand a, Operand b);
Array subtract(Operand a, Operand b);
Array multiply(Operand a, Operand b);
/// True division: integers give float64.
Array divide(Operand a, Operand b);
/// Python's `//`. An integer divided by 0 gives 0.
Array floor_divide(Operand a, Operand b);
/// Python's `%`, with the sign of `b`. An integer modulo 0 gives 0.
Array remainder(Operand a, Operand b);
/// Exact for integers, and for a host exponent of 2, 1, 0, -1 or 0.5.
Array pow(Operand a, Operand b);
/// `a * b + c`, rounded once.
Array fma(Operand a, Operand b, Operand c);
Array negative(Array x);
Array positive(Array x);
Array abs(Array x);
Array sign(Array x);
Array square(Array x);
Array reciprocal(Array x);
Array sqrt(Array x);
/// `1 / sqrt(x)`.
Array rsqrt(Array x);
Array cbrt(Array x);
Array hypot(Operand a, Operand b);

// Limits. NaN wins.
Array minimum(Operand a, Operand b);
Array maximum(Operand a, Operand b);
/// Keeps `x` between the limits, and keeps its type. `{}` leaves a side open.
Array clip(Array x, const std::optional<Operand>& min = {}, const std::optional<Operand>& max = {});

// Rounding to whole numbers, in the same type. `round` takes ties to even.
Array ceil(Array x);
Array floor(Array x);
Array round(Array x);
Array trunc(Array x);

// Exponentials and logarithms.
Array exp(Array x);
Array exp2(Array x);
Array expm1(Array x);
Array log(Array x);
Array log1p(Array x);
Array log2(Array x);
Array log10(Array x);
/// `log(exp(a) + exp(b))`, without overflow.
Array logaddexp(Operand a, Operand b);
/// `1 / (1 + exp(-x))`.
Array sigmoid(Array x);

// Trigonometric and hyperbolic functions.
Array sin(Array x);
Array cos(Array x);
Array tan(Array x);
Array asin(Array x);
Array acos(Array x);
Array atan(Array x);
/// The angle of the point with y = `a` and x = `b`.
Array atan2(Operand a, Operand b);
Array sinh(Array x);
Array cosh(Array x);
Array tanh(Array x);
Array asinh(Array x);
Array acosh(Array x);
Array atanh(Array x);

// Special functions.
Array erf(Array x);
Array erfc(Array x);
Array lgamma(Array x);

// The parts of a floating-point number.
Array isfinite(Array x);
Array isinf(Array x);
Array isnan(Array x);
Array signbit(Array x);
Array copysign(Operand a, Operand b);
Array nextafter(Operand a, Operand b);

// The parts of a complex number.
Array real(Array x);
Array imag(Array x);
Array conj(Array x);

// Comparisons. They are exact between int64 and uint64.
Array equal(Operand a, Operand b);
Array not_equal(Operand a, Operand b);
Array less(Operand a, Operand b);
Array less_equal(Operand a, Operand b);
Array greater(Operand a, Operand b);
Array greater_equal(Operand a, Operand b);

// Logic. Any value but 0 is true.
Array logical_and(Operand a, Operand b);
Array logical_or(Operand a, Operand b);
Array logical_xor(Operand a, Operand b);
Array logical_not(Array x);

// Bits. A shift by the width or more gives 0, or -1 for a negative value shifted right.
Array bitwise_and(Operand a, Operand b);
Array bitwise_or(Operand a, Operand b);
Array bitwise_xor(Operand a, Operand b);
Array bitwise_left_shift(Operand a, Operand b);
Array bitwise_right_shift(Operand a, Operand b);
Array bitwise_invert(Array x);

}  // namespace ingot

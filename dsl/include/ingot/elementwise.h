// These functions work on each element by itself, and are named as in the Python array API
// standard. Arguments broadcast and promote as in NumPy 2. Real arithmetic is correctly rounded and
// never contracted, and comparisons are exact between int64 and uint64.
//
// An `Operand` is an array or a host number. The functions let go of a temporary at once, not at
// the end of the statement, so `eval_into(x, 2 * x + 1)` can see that nothing else will read the
// old `x`.
#pragma once

#include <ingot/array.h>

#include <optional>

namespace ingot {

/// `x1` where the bool `condition` holds, else `x2`. The arm not taken leaves no trace.
Array select(Array condition, Operand x1, Operand x2);
/// `select` with a condition of any type, which holds where it is not 0.
Array where(Array condition, Operand x1, Operand x2);
/// Sets `a = select(keep, a, b)`.
/// \cpp_only
void replace(Array& a, const Array& keep, const Operand& b);

/// Converts the values. A float becomes an integer by truncating and saturating, and NaN gives 0.
Array astype(Array x, DType dtype);
/// Reads the same bits as another real type of the same size.
Array bitcast(Array x, DType dtype);
/// Keeps `x` between the limits, and keeps its type. A limit that is left out leaves its side open.
Array clip(Array x, const std::optional<Operand>& min = {}, const std::optional<Operand>& max = {});

// `tools/dev format` writes the next lines from the op table.
/// `x1 + x2`. Integers wrap.
Array add(Operand x1, Operand x2);
/// `x1 - x2`. Integers wrap.
Array subtract(Operand x1, Operand x2);
/// `x1 * x2`. Integers wrap.
Array multiply(Operand x1, Operand x2);
/// `x1 / x2`. Integers give float64.
Array divide(Operand x1, Operand x2);
/// Python's `x1 // x2`. An integer divided by 0 gives 0.
Array floor_divide(Operand x1, Operand x2);
/// Python's `x1 % x2`, with the sign of `x2`. An integer modulo 0 gives 0.
Array remainder(Operand x1, Operand x2);
/// `x1 ** x2`. It is exact for integers, and for a host exponent of 2, 1, 0, -1 or 0.5.
Array pow(Operand x1, Operand x2);
/// `x1 * x2 + x3`, rounded once.
Array fma(Operand x1, Operand x2, Operand x3);
/// `-x`.
Array negative(Array x);
/// `+x`.
Array positive(Array x);
/// The magnitude.
Array abs(Array x);
/// -1, 0 or 1. For a complex number it is `x / abs(x)`.
Array sign(Array x);
/// `x * x`.
Array square(Array x);
/// `1 / x`.
Array reciprocal(Array x);
/// The square root.
Array sqrt(Array x);
/// `1 / sqrt(x)`.
Array rsqrt(Array x);
/// The cube root.
Array cbrt(Array x);
/// `sqrt(x1**2 + x2**2)`, without overflow.
Array hypot(Operand x1, Operand x2);
/// The smaller of the two. NaN wins.
Array minimum(Operand x1, Operand x2);
/// The larger of the two. NaN wins.
Array maximum(Operand x1, Operand x2);
/// Rounds up, in the same type.
Array ceil(Array x);
/// Rounds down, in the same type.
Array floor(Array x);
/// Rounds to the nearest whole number, with ties to even.
Array round(Array x);
/// Rounds toward 0, in the same type.
Array trunc(Array x);
/// `e ** x`.
Array exp(Array x);
/// `2 ** x`.
Array exp2(Array x);
/// `exp(x) - 1`, accurate near 0.
Array expm1(Array x);
/// The natural logarithm.
Array log(Array x);
/// `log(1 + x)`, accurate near 0.
Array log1p(Array x);
/// The logarithm to base 2.
Array log2(Array x);
/// The logarithm to base 10.
Array log10(Array x);
/// `log(exp(x1) + exp(x2))`, without overflow.
Array logaddexp(Operand x1, Operand x2);
/// `1 / (1 + exp(-x))`.
Array sigmoid(Array x);
/// The sine of an angle in radians.
Array sin(Array x);
/// The cosine of an angle in radians.
Array cos(Array x);
/// The tangent of an angle in radians.
Array tan(Array x);
/// The inverse of `sin`.
Array asin(Array x);
/// The inverse of `cos`.
Array acos(Array x);
/// The inverse of `tan`.
Array atan(Array x);
/// The angle of the point with y = `x1` and x = `x2`.
Array atan2(Operand x1, Operand x2);
/// The hyperbolic sine.
Array sinh(Array x);
/// The hyperbolic cosine.
Array cosh(Array x);
/// The hyperbolic tangent.
Array tanh(Array x);
/// The inverse of `sinh`.
Array asinh(Array x);
/// The inverse of `cosh`.
Array acosh(Array x);
/// The inverse of `tanh`.
Array atanh(Array x);
/// The error function.
Array erf(Array x);
/// `1 - erf(x)`, accurate for large `x`.
Array erfc(Array x);
/// The logarithm of the gamma function's magnitude.
Array lgamma(Array x);
/// Whether it is neither infinite nor NaN.
Array isfinite(Array x);
/// Whether it is infinite.
Array isinf(Array x);
/// Whether it is NaN.
Array isnan(Array x);
/// Whether its sign is negative, as that of -0 is.
Array signbit(Array x);
/// `x1` with the sign of `x2`.
Array copysign(Operand x1, Operand x2);
/// The next float from `x1` toward `x2`.
Array nextafter(Operand x1, Operand x2);
/// The real part.
Array real(Array x);
/// The imaginary part.
Array imag(Array x);
/// The complex conjugate.
Array conj(Array x);
/// `x1 == x2`.
Array equal(Operand x1, Operand x2);
/// `x1 != x2`.
Array not_equal(Operand x1, Operand x2);
/// `x1 < x2`.
Array less(Operand x1, Operand x2);
/// `x1 <= x2`.
Array less_equal(Operand x1, Operand x2);
/// `x1 > x2`.
Array greater(Operand x1, Operand x2);
/// `x1 >= x2`.
Array greater_equal(Operand x1, Operand x2);
/// Whether neither is 0.
Array logical_and(Operand x1, Operand x2);
/// Whether either is not 0.
Array logical_or(Operand x1, Operand x2);
/// Whether just one is 0.
Array logical_xor(Operand x1, Operand x2);
/// Whether it is 0.
Array logical_not(Array x);
/// `x1 & x2`.
Array bitwise_and(Operand x1, Operand x2);
/// `x1 | x2`.
Array bitwise_or(Operand x1, Operand x2);
/// `x1 ^ x2`.
Array bitwise_xor(Operand x1, Operand x2);
/// `x1 << x2`. A shift by the width or more gives 0.
Array bitwise_left_shift(Operand x1, Operand x2);
/// `x1 >> x2`. A shift by the width or more gives 0, or -1 if `x1` is negative.
Array bitwise_right_shift(Operand x1, Operand x2);
/// `~x`.
Array bitwise_invert(Array x);
// End of what is written.

}  // namespace ingot

// These work on each element by itself, as the elementwise functions do, and are short formulas
// over those. Their names and meanings are NumPy's.
#pragma once

#include <ingot/array.h>

#include <optional>

namespace ingot {

/// The smaller of the two. A number wins over NaN.
Array fmin(const Operand& x1, const Operand& x2);
/// The larger of the two. A number wins over NaN.
Array fmax(const Operand& x1, const Operand& x2);
/// C's remainder, with the sign of `x1`.
Array fmod(const Operand& x1, const Operand& x2);
/// The magnitude of a real number, in a floating type.
Array fabs(const Array& x);
/// `round`, in a floating type.
Array rint(const Array& x);
/// `x1 ** x2`, in at least float64.
Array float_power(const Operand& x1, const Operand& x2);
/// `log2(2**x1 + 2**x2)`, without overflow.
Array logaddexp2(const Operand& x1, const Operand& x2);
/// 0 where `x1` is negative, 1 where it is positive, and `x2` where it is 0.
Array heaviside(const Operand& x1, const Operand& x2);
/// `sin(pi * x) / (pi * x)`, which is 1 at 0.
Array sinc(const Array& x);
/// From degrees to radians.
Array deg2rad(const Array& x);
/// From radians to degrees.
Array rad2deg(const Array& x);
/// Whether it is positive infinity.
Array isposinf(const Array& x);
/// Whether it is negative infinity.
Array isneginf(const Array& x);

/// The angle of a complex number from the real axis, in radians unless `deg` is true.
Array angle(const Array& z, bool deg = false);
/// Rounds to so many decimal places, with ties to even. A negative count rounds to tens and above.
Array around(const Array& x, Integer decimals = 0);

/// \positional rtol atol equal_nan
struct CloseOptions {
  double rtol = 1e-05;
  double atol = 1e-08;
  /// Whether two NaNs are close.
  bool equal_nan = false;
};
/// Whether `abs(a - b)` is at most `atol + rtol * abs(b)`. An infinity is close only to itself.
Array isclose(const Operand& a, const Operand& b, const CloseOptions& options = {});

struct NanToNumOptions {
  double nan = 0;
  /// By default it is the type's greatest number.
  std::optional<double> posinf = {};
  /// By default it is the type's least number.
  std::optional<double> neginf = {};
};
/// Replaces NaN and the infinities by numbers.
Array nan_to_num(const Array& x, const NanToNumOptions& options = {});

}  // namespace ingot

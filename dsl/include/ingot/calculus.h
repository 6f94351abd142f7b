// These differentiate, integrate and fit functions that are known by their samples. For the
// derivatives of a program, see `grad`.
#pragma once

#include <ingot/array.h>

#include <optional>
#include <variant>

namespace ingot {

/// \positional spacing
struct GradientOptions {
  /// The distance between samples, or an array with the coordinate of each. By default it is 1.
  std::optional<std::variant<Scalar, Array>> spacing = {};
  Integer axis = -1;
  /// The order of accuracy at the two ends, which is 1 or 2.
  Integer edge_order = 1;
};
/// The slope along an axis, by central differences inside and by one-sided ones at the ends.
Array gradient(const Array& x, const GradientOptions& options = {});

/// \positional x dx axis
struct TrapezoidOptions {
  /// The coordinates of the samples, along the axis or in the shape of `y`.
  std::optional<Array> x = {};
  /// The distance between samples, if there are no coordinates.
  double dx = 1;
  Integer axis = -1;
};
/// The integral along an axis, by the trapezoidal rule.
Array trapezoid(const Array& y, const TrapezoidOptions& options = {});

/// The polynomial with the coefficients `p`, from the highest power down, by Horner's rule.
Array polyval(const Array& p, const Array& x);
/// The coefficients, from the highest power down, of the polynomial of degree `deg` that fits the
/// points in the least-squares sense. Each column of a matrix `y` gets its own.
Array polyfit(const Array& x, const Array& y, Integer deg);

}  // namespace ingot

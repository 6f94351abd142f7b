// These are compositions of views, gathers and sums, so they fuse and have
// gradients. Each works on the last axes of `x`, and the axes before those are a batch.
#pragma once

#include <ingot/array.h>
#include <ingot/manipulation.h>

#include <optional>
#include <vector>

namespace ingot {

/// Where the kernel goes, with zeros beyond the signal. Along one axis and without channels the
/// longer of the two counts as the signal, as in NumPy.
enum class ConvolveMode : std::uint8_t {
  full,   ///< Wherever the two overlap.
  same,   ///< The middle of that, as long as the signal.
  valid,  ///< Wherever the kernel lies within the signal.
};

/// \positional mode
struct ConvolveOptions {
  /// As in NumPy, by default `full` for `convolve` and `valid` for `correlate`.
  std::optional<ConvolveMode> mode = {};
  /// In place of a mode: zeros to add to each end, within which the kernel then stays.
  std::optional<PadWidths> padding = {};
  /// One for all of the kernel's spatial axes, or one for each.
  Shape stride = 1;
  Shape dilation = 1;
  /// The kernel is (outputs, inputs / groups, spatial...), and `x` is (..., inputs, spatial...).
  bool channels = false;
  Integer groups = 1;
};

/// The sum of `x[i - k] * kernel[k]`, along as many axes as the kernel has.
Array convolve(const Array& x, const Array& kernel, const ConvolveOptions& options = {});
/// The sum of `x[i + k] * conj(kernel[k])`: a neural network's "convolution".
Array correlate(const Array& x, const Array& kernel, const ConvolveOptions& options = {});

struct PoolOptions {
  /// By default the window, so that the windows do not overlap.
  std::optional<Shape> stride = {};
  /// Less than the window. What it adds takes no part in a maximum or a mean.
  PadWidths padding = 0;
};

/// The greatest element of each window.
Array max_pool(const Array& x, const Shape& window, const PoolOptions& options = {});
/// The mean of each window, without its padding.
Array mean_pool(const Array& x, const Shape& window, const PoolOptions& options = {});

/// The total of each run of `window` entries along an axis, which gets shorter by one less.
Array moving_sum(const Array& x, Integer window, Integer axis = -1);
/// The mean of each such run.
Array moving_mean(const Array& x, Integer window, Integer axis = -1);
/// The least of each such run.
Array moving_min(const Array& x, Integer window, Integer axis = -1);
/// The greatest of each such run.
Array moving_max(const Array& x, Integer window, Integer axis = -1);

/// \positional left right
struct InterpOptions {
  /// The values beyond the ends. By default they are the first and the last of `fp`.
  std::optional<Scalar> left = {};
  std::optional<Scalar> right = {};
};

/// NumPy's piecewise linear function through the points (`xp`, `fp`), whose `xp` ascend.
Array interp(const Array& x, const Array& xp, const Array& fp, const InterpOptions& options = {});

/// `x` at fractional positions, with an array for each of its last axes: linear for one, bilinear
/// for two, and so on. The positions broadcast, and beyond an edge are on it.
Array interpolate(const Array& x, const std::vector<Array>& positions);

/// Gives the last axes these extents, by linear interpolation between the centres of the elements.
Array resize_linear(const Array& x, const Shape& extents);

}  // namespace ingot

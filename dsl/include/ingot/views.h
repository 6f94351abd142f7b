// The same elements in another arrangement. None of these copies: on an evaluated array the result
// shares its buffer, and on a pending one it becomes index arithmetic inside the kernel.
#pragma once

#include <ingot/array.h>

#include <vector>

namespace ingot {

/// The elements in row-major order under a new shape. One extent may be -1.
Array reshape(const Array& x, const Shape& shape);

/// Axis `k` of the result is axis `axes[k]` of `x`.
Array permute_dims(const Array& x, const Shape& axes);
/// Swaps the last two axes.
Array matrix_transpose(const Array& x);
/// Moves axes to new positions, and keeps the order of the others.
Array moveaxis(const Array& x, const Shape& source, const Shape& destination);

struct AxisOptions {
  Axes axis = {};
};

/// Reverses the order along the axes, by default all of them.
Array flip(const Array& x, const AxisOptions& options = {});

/// Removes axes of extent 1, by default all of them.
Array squeeze(const Array& x, const Axes& axis = {});
/// Inserts axes of extent 1 at these positions of the result.
Array expand_dims(const Array& x, const Shape& axis = 0);

/// Repeats `x` along new leading axes and along axes of extent 1.
Array broadcast_to(const Array& x, const Shape& shape);
/// Broadcasts every array to their common shape.
[[nodiscard]] std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays);
/// That common shape.
[[nodiscard]] Shape broadcast_shapes(const std::vector<Shape>& shapes);

/// The same values in a dense row-major buffer of their own, once evaluated. Use it to let go of a
/// large parent, or to fix the layout.
Array copy(const Array& x);

}  // namespace ingot

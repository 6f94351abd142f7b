// These give the same elements in another arrangement, with no copy. A view of an evaluated array
// shares its buffer, and a view of a pending one becomes index arithmetic inside the kernel.
#pragma once

#include <ingot/array.h>

#include <vector>

namespace ingot {

/// The elements in row-major order under a new shape. One extent may be -1.
/// \view
/// \advice a shape is one tuple, as in reshape(x, (2, 3))
Array reshape(const Array& x, const Shape& shape);

/// Axis `k` of the result is axis `axes[k]` of `x`. Without `axes`, their order is reversed.
/// \view
Array permute_dims(const Array& x, const Shape& axes);
Array permute_dims(const Array& x);

/// The elements in row-major order, along one axis.
/// \view
Array ravel(const Array& x);

/// Swaps the last two axes.
/// \view
Array matrix_transpose(const Array& x);
/// Moves axes to new positions, and keeps the order of the others.
/// \view
Array moveaxis(const Array& x, const Shape& source, const Shape& destination);

/// Exchanges two axes.
/// \view
Array swapaxes(const Array& x, Integer axis1, Integer axis2);

/// \positional axis
struct AxisOptions {
  Axes axis = {};
};

/// Reverses the order along the axes, by default all of them.
/// \view
Array flip(const Array& x, const AxisOptions& options = {});

/// Turns the plane of two axes by `k` right angles, from the first toward the second. By default
/// they are the first two.
/// \view
Array rot90(const Array& x, Integer k = 1, const Axes& axes = {});

/// Removes axes of extent 1, by default all of them.
/// \view
Array squeeze(const Array& x, const Axes& axis = {});
/// Inserts axes of extent 1 at these positions of the result.
/// \view
Array expand_dims(const Array& x, const Shape& axis = 0);

// These two let the axes be named, as in `squeeze(x, {.axis = 1})`. Being templates, they lose
// ties.
template <class = void>
Array squeeze(const Array& x, const AxisOptions& options) {
  return squeeze(x, options.axis);
}
template <class = void>
Array expand_dims(const Array& x, const AxisOptions& options) {
  return expand_dims(x, options.axis.all() ? Shape(0) : options.axis.list());
}

/// Repeats `x` along new leading axes and along axes of extent 1.
/// \view read-only
Array broadcast_to(const Array& x, const Shape& shape);
/// Broadcasts every array to their common shape.
/// \variadic
[[nodiscard]] std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays);
/// The shape that these shapes broadcast to.
/// \variadic
[[nodiscard]] Shape broadcast_shapes(const std::vector<Shape>& shapes);

/// The same values in a dense row-major buffer of their own, once evaluated. Use it to let go of a
/// large parent, or to fix the layout.
Array copy(const Array& x);

}  // namespace ingot

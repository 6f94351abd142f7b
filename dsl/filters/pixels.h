// What the functions on images share: their types, their borders and their arguments.
#pragma once

#include <ingot/ndimage.h>

#include <span>
#include <string_view>

#include "jit/support/op.h"

// The namespace is a public one, but the library must not export these.
#pragma GCC visibility push(hidden)
namespace ingot::ndimage {

/// In the floats that it is filtered in. Complex numbers are refused.
Array as_floats(std::string_view caller, const Array& x);
/// Floats in the type that an image of type `given` keeps. Bools keep none.
Array rounded_to(const Array& y, DType given);

/// Throws unless `x` has rows and columns, or with `is_grey` nothing else.
void check_image(std::string_view caller, const Array& x, bool is_grey = false);
/// An extent for every axis of `x`: 1 for those that are not among `axes`.
Shape box_of(std::string_view caller, const Array& x, const Shape& size, const Axes& axes);

Array extended(const Array& x, int axis, std::int64_t before, std::int64_t after,
               const BorderOptions& border);
/// So that a window of this shape fits around each element. One of an even extent reaches further
/// back, or with `is_turned` further on.
Array with_room_for(const Array& x, const Shape& window, const BorderOptions& border,
                    bool is_turned = false);
/// From an array that has such room: the element at this place of each window.
Array neighbour(const Array& roomy, const Shape& window, const Shape& place);

/// The weighted sum of each window that fits along an axis.
Array weighted(const Array& x, int axis, std::span<const double> weights);
/// `add`, `minimum` or `maximum` over a box around each element.
Array over_box(jit::Op op, const Array& x, const Shape& box, const BorderOptions& border,
               bool is_turned = false);

}  // namespace ingot::ndimage
#pragma GCC visibility pop

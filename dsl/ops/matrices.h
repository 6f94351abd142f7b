// Seeing an array as a batch of rows or matrices, as libraries do.
#pragma once

#include <ingot/array.h>

#include <initializer_list>
#include <string_view>
#include <utility>

#include "jit/support/shape.h"

namespace ingot::dsl {

Shape joined(Shape first, const Shape& second);
/// Throws unless `x` has two axes or more.
void check_matrices(std::string_view caller, const Array& x);
/// The extents before the last `core`.
Shape batch_of(const Array& x, int core = 2);
Shape extents_along(const Array& x, const Shape& axes);
/// In ascending order.
Shape other_axes(const Array& x, const Shape& axes);
/// `x` with one axis for each list of its axes.
Array grouped(const Array& x, std::initializer_list<Shape> groups);

/// Both arrays with that axis last, which must have one extent. It counts among the axes that they
/// share.
std::pair<Array, Array> paired_vectors(std::string_view caller, const Array& a, const Array& b,
                                       std::int64_t axis);

/// The parts of a factorisation, which lie one after another along the last axis.
std::vector<Array> unpacked(const Array& packed, std::initializer_list<Shape> parts);
/// The inverse of that, in the parts' common type.
Array packed(const Shape& batch, std::initializer_list<Array> parts);

}  // namespace ingot::dsl

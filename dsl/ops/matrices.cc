#include "dsl/ops/matrices.h"

#include <ingot/manipulation.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/ops/along.h"
#include "jit/support/fail.h"

namespace ingot::dsl {

Shape joined(Shape first, const Shape& second) {
  for (const std::int64_t extent : second) first.push_back(extent);
  return first;
}

void check_matrices(std::string_view caller, const Array& x) {
  if (x.ndim() < 2)
    fail<ShapeError>("{}: shape {} has fewer than two axes", caller, to_string(x.shape()));
}

Shape batch_of(const Array& x, int core) { return node_of(x).shape().first(x.ndim() - core); }

Shape extents_along(const Array& x, const Shape& axes) {
  Shape extents;
  for (const std::int64_t axis : axes) extents.push_back(node_of(x).shape()[axis]);
  return extents;
}

Shape other_axes(const Array& x, const Shape& axes) {
  Shape others;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) others.push_back(axis);
  }
  return others;
}

Array grouped(const Array& x, std::initializer_list<Shape> groups) {
  Shape order;
  Shape shape;
  for (const Shape& group : groups) {
    order = joined(order, group);
    shape.push_back(jit::element_count(extents_along(x, group)));
  }
  return reshape(std::ranges::is_sorted(order) ? x : permute_dims(x, order), shape);
}

std::pair<Array, Array> paired_vectors(std::string_view caller, const Array& a, const Array& b,
                                       std::int64_t axis) {
  check_same_device(caller, node_of(a), node_of(b));
  const Array left = moveaxis(a, jit::checked_axis(caller, axis, a.ndim()), -1);
  const Array right = moveaxis(b, jit::checked_axis(caller, axis, b.ndim()), -1);
  if (Shape both = left.shape();
      left.shape()[-1] != right.shape()[-1] || !jit::broadcast_into(both, right.shape())) {
    fail<ShapeError>(
        "{}: shapes {} and {} must be equal along axis {}, and broadcast along the others", caller,
        to_string(a.shape()), to_string(b.shape()), axis);
  }
  return {left, right};
}

std::vector<Array> unpacked(const Array& packed, std::initializer_list<Shape> parts) {
  std::vector<Array> arrays;
  for (std::int64_t start = 0; const Shape& part : parts) {
    const std::int64_t count = jit::element_count(part);
    arrays.push_back(reshape(slice_along(packed, packed.ndim() - 1, start, count),
                             joined(batch_of(packed, 1), part)));
    start += count;
  }
  return arrays;
}

Array packed(const Shape& batch, std::initializer_list<Array> parts) {
  std::vector<Array> rows;
  for (const Array& part : parts) rows.push_back(reshape(part, joined(batch, -1)));
  return concat(rows, {.axis = -1});
}

}  // namespace ingot::dsl

#include <ingot/index.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/core/promotion.h"
#include "dsl/ops/view.h"
#include "jit/support/fail.h"

namespace ingot {

using dsl::node_of;
using dsl::View;

namespace {

bool contains(const Shape& list, std::int64_t value) { return std::ranges::count(list, value) > 0; }

}  // namespace

Array reshape(const Array& x, const Shape& shape) {
  Shape resolved = shape;
  std::int64_t* unknown = std::ranges::find(resolved, -1);
  if (std::ranges::count(shape, -1) > 1) {
    fail<ShapeError>("reshape: shape {} has more than one -1", to_string(shape));
  }
  if (unknown != resolved.end()) *unknown = 1;
  jit::check_shape("reshape", resolved);
  const std::int64_t known = jit::element_count(resolved);
  if (unknown != resolved.end() && known > 0) *unknown = x.size() / known;
  if (jit::element_count(resolved) != x.size() || (unknown != resolved.end() && known == 0)) {
    fail<ShapeError>("reshape: the {} elements of shape {} do not fit shape {}", x.size(),
                     to_string(x.shape()), to_string(shape));
  }
  if (resolved == x.shape()) return x;
  return dsl::wrap(dsl::make_node(jit::NodeKind::reshape, node_of(x), resolved));
}

Array permute_dims(const Array& x, const Shape& axes) {
  if (axes.size() != x.ndim()) {
    fail<ShapeError>("permute_dims: axes {} do not name each axis of shape {}", to_string(axes),
                     to_string(x.shape()));
  }
  View view(x);
  for (const std::int64_t axis : jit::checked_axes("permute_dims", axes, x.ndim())) {
    view.keep_axis(static_cast<int>(axis));
  }
  return view.build();
}

Array permute_dims(const Array& x) {
  Shape axes;
  for (int axis = x.ndim() - 1; axis >= 0; --axis) axes.push_back(axis);
  return permute_dims(x, axes);
}

Array ravel(const Array& x) { return reshape(x, x.size()); }

Array matrix_transpose(const Array& x) {
  if (x.ndim() < 2) {
    fail<ShapeError>("matrix_transpose: shape {} has fewer than two axes", to_string(x.shape()));
  }
  return moveaxis(x, -1, -2);
}

Array moveaxis(const Array& x, const Shape& source, const Shape& destination) {
  const Shape from = jit::checked_axes("moveaxis", source, x.ndim());
  const Shape to = jit::checked_axes("moveaxis", destination, x.ndim());
  if (from.size() != to.size()) {
    fail<ShapeError>("moveaxis: the source {} and the destination {} differ in length",
                     to_string(source), to_string(destination));
  }
  View view(x);
  for (int axis = 0, next = 0; axis < x.ndim(); ++axis) {
    while (contains(from, next)) ++next;
    const std::int64_t* moved = std::ranges::find(to, axis);
    view.keep_axis(moved == to.end() ? next++ : static_cast<int>(from[moved - to.begin()]));
  }
  return view.build();
}

Array flip(const Array& x, const AxisOptions& options) {
  const Shape axes = jit::checked_axes("flip", options.axis, x.ndim());
  std::vector<Index> indices;
  indices.reserve(x.ndim());
  for (int axis = 0; axis < x.ndim(); ++axis) {
    indices.emplace_back(Slice({}, {}, contains(axes, axis) ? -1 : 1));
  }
  return x(indices);
}

Array swapaxes(const Array& x, Integer axis1, Integer axis2) {
  const int a = jit::checked_axis("swapaxes", axis1, x.ndim());
  const int b = jit::checked_axis("swapaxes", axis2, x.ndim());
  View view(x);
  for (int axis = 0; axis < x.ndim(); ++axis) view.keep_axis(axis == a ? b : axis == b ? a : axis);
  return view.build();
}

Array rot90(const Array& x, Integer k, const Axes& axes) {
  const Shape plane = jit::checked_axes("rot90", axes.all() ? Axes({0, 1}) : axes, x.ndim());
  if (plane.size() != 2) fail<ShapeError>("rot90: a plane has two axes, not {}", to_string(plane));
  const std::int64_t turns = k & 3;
  if (turns % 2 == 0) return flip(x, {turns == 0 ? Shape() : plane});
  return swapaxes(flip(x, {plane[turns == 1 ? 1 : 0]}), plane[0], plane[1]);
}

Array squeeze(const Array& x, const Axes& axis) {
  const Shape axes = jit::checked_axes("squeeze", axis, x.ndim());
  const Shape shape = x.shape();
  View view(x);
  for (int k = 0; k < x.ndim(); ++k) {
    if (contains(axes, k) && shape[k] == 1) continue;
    if (contains(axes, k) && !axis.all()) {
      fail<ShapeError>("squeeze: axis {} of shape {} is not of extent 1", k, to_string(shape));
    }
    view.keep_axis(k);
  }
  return view.build();
}

Array expand_dims(const Array& x, const Shape& axis) {
  const int rank = x.ndim() + axis.size();
  const Shape added = jit::checked_axes("expand_dims", axis, rank);
  View view(x);
  for (int k = 0, next = 0; k < rank; ++k) {
    contains(added, k) ? view.repeat_axis(1) : view.keep_axis(next++);
  }
  return view.build();
}

Array broadcast_to(const Array& x, const Shape& shape) {
  jit::check_shape("broadcast_to", shape);
  const Shape own = x.shape();
  if (own == shape) return x;
  if (Shape both = shape; !jit::broadcast_into(both, own) || both != shape) {
    fail<ShapeError>("broadcast_to: shape {} does not broadcast to {}", to_string(own),
                     to_string(shape));
  }
  View view(x);
  for (int axis = own.size() - shape.size(); const std::int64_t extent : shape) {
    axis >= 0 && own[axis] == extent ? view.keep_axis(axis) : view.repeat_axis(extent);
    ++axis;
  }
  return view.build();
}

std::vector<Array> broadcast_arrays(const std::vector<Array>& arrays) {
  std::vector<dsl::Node*> nodes;
  nodes.reserve(arrays.size());
  for (const Array& x : arrays) nodes.push_back(&node_of(x));
  const Shape shape = dsl::common_shape("broadcast_arrays", nodes);
  std::vector<Array> results;
  results.reserve(arrays.size());
  for (const Array& x : arrays) results.push_back(broadcast_to(x, shape));
  return results;
}

Shape broadcast_shapes(const std::vector<Shape>& shapes) {
  Shape result;
  for (const Shape& shape : shapes) {
    jit::check_shape("broadcast_shapes", shape);
    if (const Shape before = result; !jit::broadcast_into(result, shape)) {
      fail<ShapeError>("broadcast_shapes: shapes {} and {} do not broadcast", to_string(before),
                       to_string(shape));
    }
  }
  return result;
}

}  // namespace ingot

// Shifts, borders and windows. A shift or a border is one join of views for each axis, and the
// compiler gives each piece of a join its own loop, so interiors have no masks.
#include <ingot/manipulation.h>

#include <algorithm>

#include "dsl/core/promotion.h"
#include "dsl/ops/along.h"
#include "dsl/ops/primitives.h"
#include "jit/support/fail.h"

namespace ingot {
namespace {

using dsl::slice_along;

std::int64_t modulo(std::int64_t value, std::int64_t period) {
  return (value % period + period) % period;
}

Array roll_along(const Array& x, int axis, std::int64_t shift) {
  const std::int64_t extent = x.shape()[axis];
  const std::int64_t moved = extent == 0 ? 0 : modulo(shift, extent);
  if (moved == 0) return x;
  const Array parts[] = {slice_along(x, axis, extent - moved, moved),
                         slice_along(x, axis, 0, extent - moved)};
  return dsl::join(parts, axis);
}

/// `count` positions from `start`, along an axis on which `period` repeats without end.
Array cycle(const Array& period, int axis, std::int64_t start, std::int64_t count) {
  const std::int64_t extent = period.shape()[axis];
  const std::int64_t first = modulo(start, extent);
  Shape repetitions = period.shape();
  std::ranges::fill(repetitions, 1);
  repetitions[axis] = std::max<std::int64_t>(jit::ceil_divide(first + count, extent), 1);
  return slice_along(tile(period, repetitions), axis, first, count);
}

/// `count` positions from `start`, all of which lie beyond one end of the axis.
Array border(const Array& x, int axis, std::int64_t start, std::int64_t count,
             const PadOptions& options) {
  if (options.mode == PadMode::constant) {
    const Array value = dsl::wrap(
        dsl::scalar_node("pad", options.constant_values, x.dtype(), dsl::node_of(x).device()));
    return broadcast_to(value, dsl::shape_with(x, axis, count));
  }
  const std::int64_t last = x.shape()[axis] - 1;
  if (last < 0) {
    fail<ShapeError>("pad: axis {} of shape {} is empty, so only a constant can extend it", axis,
                     to_string(x.shape()));
  }
  if (options.mode == PadMode::edge || last == 0) {
    return slice_along(x, axis, start < 0 ? 0 : last, count, 0);
  }
  if (options.mode == PadMode::wrap) return cycle(x, axis, start, count);
  const std::int64_t skipped = options.mode == PadMode::reflect ? 1 : 0;
  if (count <= last)
    return slice_along(x, axis, start < 0 ? count - 1 + skipped : last - skipped, count, -1);
  const Array there_and_back[] = {x,
                                  slice_along(x, axis, last - skipped, last + 1 - 2 * skipped, -1)};
  return cycle(dsl::join(there_and_back, axis), axis, start, count);
}

}  // namespace

Array roll(const Array& x, const Shape& shift, const AxisOptions& options) {
  if (options.axis.all()) {
    return reshape(roll(reshape(x, x.size()), shift, {.axis = 0}), x.shape());
  }
  const Shape& axes = options.axis.list();
  if (shift.size() != axes.size() && shift.size() != 1 && axes.size() != 1) {
    fail<ShapeError>("roll: the shifts {} and the axes {} differ in length", to_string(shift),
                     to_string(axes));
  }
  Array result = dsl::wrap(dsl::NodeRef(dsl::node_of(x)));
  for (int k = 0; k < (axes.size() == 1 ? shift : axes).size(); ++k) {
    const int axis = jit::checked_axis("roll", axes[k % axes.size()], x.ndim());
    result = roll_along(result, axis, shift[k % shift.size()]);
  }
  return dsl::as_value(result);
}

Array pad(const Array& x, const PadWidths& pad_width, const PadOptions& options) {
  const std::vector<PadWidths::Pair>& pairs = pad_width.pairs();
  if (pairs.size() != 1 && std::ssize(pairs) != x.ndim()) {
    fail<ShapeError>("pad: {} pairs of widths do not fit shape {}; give one, or one for each axis",
                     pairs.size(), to_string(x.shape()));
  }
  Array result = x;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const std::int64_t before = pairs[axis % pairs.size()].first;
    const std::int64_t after = pairs[axis % pairs.size()].second;
    const std::int64_t extent = x.shape()[axis];
    if (std::min(before, after) < 0 || std::max(before, after) > jit::most_elements) {
      fail<ArgumentError>("pad: the widths ({}, {}) must be from 0 to 2^58", before, after);
    }
    jit::check_shape("pad", dsl::shape_with(result, axis, before + extent + after));
    std::vector<Array> parts;
    if (before > 0) parts.push_back(border(result, axis, -before, before, options));
    parts.push_back(result);
    if (after > 0) parts.push_back(border(result, axis, extent, after, options));
    result = dsl::join(parts, axis);
  }
  return dsl::as_value(result);
}

Array sliding_window_view(const Array& x, const Shape& window_shape, const AxisOptions& options) {
  constexpr std::string_view caller = "sliding_window_view";
  Shape axes = options.axis.all() ? jit::checked_axes(caller, {}, x.ndim()) : options.axis.list();
  if (axes.size() != window_shape.size()) {
    fail<ShapeError>("{}: the window {} needs an extent for each of the axes {}", caller,
                     to_string(window_shape), to_string(axes));
  }
  jit::check_shape(caller, window_shape);
  Shape places = x.shape();
  for (int k = 0; k < axes.size(); ++k) {
    axes[k] = jit::checked_axis(caller, axes[k], x.ndim());
    if (window_shape[k] > places[axes[k]]) {
      fail<ShapeError>("{}: the window {} does not fit along axis {} of shape {}", caller,
                       to_string(window_shape), axes[k], to_string(x.shape()));
    }
    places[axes[k]] -= window_shape[k] - 1;
  }
  dsl::View view(x);
  for (int axis = 0; axis < x.ndim(); ++axis) view.add_axis(axis, places[axis]);
  for (int k = 0; k < axes.size(); ++k) view.add_axis(static_cast<int>(axes[k]), window_shape[k]);
  jit::check_shape(caller, view.shape());
  return view.build();
}

}  // namespace ingot

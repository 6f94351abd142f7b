#include "dsl/ops/positions.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>

#include <algorithm>

#include "dsl/ops/along.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/primitives.h"
#include "dsl/ops/view.h"

namespace ingot::dsl {
namespace {

/// The first `kept` axes of `x`, and then those of `shape`, along which positions choose.
View indexed(const Array& x, int kept, const Shape& shape) {
  View view(x);
  for (int axis = 0; axis < kept; ++axis) view.keep_axis(axis);
  for (const std::int64_t extent : shape) view.repeat_axis(extent);
  return view;
}

View at(const Array& table, const Array& positions) {
  View view = indexed(table, 0, positions.shape());
  view.index_with(0, positions);
  return view;
}

}  // namespace

Array look_up(const Array& table, const Array& positions) { return at(table, positions).build(); }

Array put_at(const Array& table, const Array& positions, const Array& value) {
  return at(table, positions).scatter(jit::Op::positive, value);
}

Array add_at(const Array& table, const Array& positions, const Array& value) {
  return at(table, positions).scatter(jit::Op::add, value);
}

View along_positions(const Array& x, const Array& positions, int axis) {
  View view(x);
  for (int k = 0; k < x.ndim(); ++k) {
    const bool repeats = k == axis || x.shape()[k] == 1;
    repeats ? view.repeat_axis(positions.shape()[k]) : view.keep_axis(k);
  }
  view.index_with(axis, positions);
  return view;
}

Array look_up_along(const Array& x, const Array& positions, int axis) {
  return along_positions(x, positions, axis).build();
}

// Each segment that is not empty leaves its number at its start, and a scan carries that on.
Array segment_numbers(const Array& starts, const Array& ends, std::int64_t extent, int axis) {
  const DType type = position_type(std::max(extent, starts.shape()[axis]));
  const auto ramp = [&](std::int64_t count) {
    return with_trailing_axes(arange(count, type, starts.device()), starts.ndim() - 1 - axis);
  };
  const Array none = full(shape_with(starts, axis, extent), -1, type, starts.device());
  if (none.size() == 0 || starts.size() == 0) return as_value(none);
  const Array marks =
      along_positions(none, clip(starts, 0, extent - 1), axis)
          .scatter(jit::Op::maximum, select(starts < ends, ramp(starts.shape()[axis]), -1));
  const Array latest = scan(jit::Op::maximum, marks, axis);
  return select(ramp(extent) < look_up_along(ends, maximum(latest, 0), axis), latest, -1);
}

Array pick(const Array& rows, const Array& positions) {
  View view = indexed(rows, rows.ndim() - 1, positions.shape()[-1]);
  view.index_with(rows.ndim() - 1, positions);
  return view.build();
}

Array diagonal(const Array& x, std::int64_t offset) {
  const std::int64_t rows = x.shape()[-2];
  const std::int64_t columns = x.shape()[-1];
  offset = std::clamp(offset, -rows, columns);
  const std::int64_t count = std::min(rows + std::min<std::int64_t>(offset, 0),
                                      columns - std::max<std::int64_t>(offset, 0));
  const Array steps = arange(count, position_type(std::max(rows, columns)), x.device());
  View view = indexed(x, x.ndim() - 2, count);
  view.index_with(x.ndim() - 2, offset < 0 ? steps - offset : steps);
  view.index_with(x.ndim() - 1, offset > 0 ? steps + offset : steps);
  return view.build();
}

std::vector<Array> coordinates(const Array& positions, const Shape& shape) {
  std::vector<Array> axes(shape.size(), positions);
  for (int axis = shape.size() - 1; axis > 0 && positions.size() > 0; --axis) {
    axes[axis - 1] = floor_divide(axes[axis], shape[axis]);
    axes[axis] = axes[axis] - axes[axis - 1] * shape[axis];
  }
  return axes;
}

}  // namespace ingot::dsl

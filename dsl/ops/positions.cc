#include "dsl/positions.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>

#include <algorithm>

#include "dsl/primitives.h"
#include "dsl/view.h"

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

Array true_positions(const Array& mask) {
  const std::int64_t spare = mask.size() < 1 << 16 ? 1 : 4096;
  const DType type = position_type(mask.size() + spare);
  if (mask.size() == 0) return zeros(0, type, mask.device());
  const Array seen = scan(jit::Op::add, astype(mask, type), 0);
  eval(seen, mask);
  const auto count = astype(seen(-1), int64).item<std::int64_t>();
  // The false ones all write 0 to spare places in front, so it does not matter which is last. With
  // only one such place, a GPU's writes to it would queue.
  const Array place = arange(mask.size(), type, mask.device());
  const Array all =
      put_at(zeros(count + spare, type, mask.device()),
             select(mask, seen + (spare - 1), place & (spare - 1)), select(mask, place, 0));
  eval(all);
  return all(Slice{spare, {}});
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

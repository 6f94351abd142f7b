#include "jit/support/shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "jit/support/fail.h"

namespace ingot {

void detail::refuse_integer(std::uint64_t value) {
  fail<ArgumentError>("{} is too large for an extent, an index or an axis", value);
}

void detail::refuse_rank() { fail<ShapeError>("an array has at most {} axes", max_rank); }

void detail::refuse_axis(std::int64_t axis, int rank) {
  fail<IndexError>("axis {} is out of range for a shape of rank {}", axis, rank);
}

std::string to_string(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << to_string(shape); }

namespace jit {

namespace {

Shape reversed(Shape list) {
  std::ranges::reverse(list);
  return list;
}

template <class N>
bool widen(PerAxis<N>& shape, std::span<const N> other) {
  const int rank = static_cast<int>(other.size());
  if (const int missing = rank - static_cast<int>(shape.size()); missing > 0) {
    for (int axis = 0; axis < missing; ++axis) shape.push_back(1);
    std::ranges::rotate(shape, shape.end() - missing);
  }
  for (int axis = 0; axis < rank; ++axis) {
    N& extent = shape[shape.size() - rank + axis];
    if (extent == 1) extent = other[axis];
    if (other[axis] != 1 && other[axis] != extent) return false;
  }
  return true;
}

template <class N>
PerAxis<N> dense(std::span<const N> shape) {
  PerAxis<N> strides;
  for (const N extent : shape) strides.push_back(extent);
  N stride = 1;
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= std::max<N>(shape[axis], 1);
  }
  return strides;
}

template <class N>
bool is_dense(std::span<const N> shape, std::span<const N> strides) {
  if (element_count(shape) == 0) return true;
  N stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1 && strides[axis] != stride) return false;
    stride *= shape[axis];
  }
  return true;
}

template <class N>
std::optional<PerAxis<N>> restride(std::span<const N> shape, std::span<const N> strides,
                                   std::span<const N> new_shape) {
  PerAxis<N> result = dense(new_shape);
  if (element_count(shape) <= 1) return result;
  // From the innermost axis out, each new axis is cut from a run of evenly spaced elements.
  int old_axis = static_cast<int>(shape.size());
  N run = 1;
  N stride = 1;
  for (int axis = static_cast<int>(result.size()) - 1; axis >= 0; --axis) {
    while (run % new_shape[axis] != 0) {
      if (shape[--old_axis] == 1) continue;
      if (run == 1) stride = strides[old_axis];
      if (strides[old_axis] != stride * run) return std::nullopt;
      run *= shape[old_axis];
    }
    result[axis] = stride;
    stride *= new_shape[axis];
    run /= new_shape[axis];
  }
  return result;
}

}  // namespace

void check_shape(std::string_view caller, Extents shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0)
      fail<ShapeError>("{}: shape {} has a negative extent", caller, to_string(shape));
    if (extent > 0 && (__builtin_mul_overflow(count, extent, &count) || count > most_elements)) {
      fail<ShapeError>("{}: shape {} is too large: the limit is 2^58 elements", caller,
                       to_string(shape));
    }
  }
}

int checked_axis(std::string_view caller, std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    fail<AxisError>("{}: axis {} is out of range for an array of rank {}", caller, axis, rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shape checked_axes(std::string_view caller, const Axes& axes, int rank) {
  Shape result;
  for (int axis = 0; axes.all() && axis < rank; ++axis) result.push_back(axis);
  for (const std::int64_t given : axes.list()) {
    const int axis = checked_axis(caller, given, rank);
    if (std::ranges::count(result, axis) > 0) {
      fail<ShapeError>("{}: axis {} is repeated in {}", caller, axis, to_string(axes.list()));
    }
    result.push_back(axis);
  }
  return result;
}

Strides strides_in(Order order, Extents shape) {
  return order == row_major ? row_major_strides(shape)
                            : reversed(row_major_strides(reversed(shape)));
}

bool is_contiguous(Order order, Extents shape, Extents strides) {
  return order == row_major ? is_row_major(shape, strides)
                            : is_row_major(reversed(shape), reversed(strides));
}

bool broadcast_into(Shape& shape, Extents other) { return widen(shape, other); }
bool broadcast_into(Sizes& shape, const Sizes& other) { return widen<Size>(shape, other); }

Strides row_major_strides(Extents shape) { return dense(shape); }
Sizes row_major_strides(const Sizes& shape) { return dense<Size>(shape); }

bool is_row_major(Extents shape, Extents strides) { return is_dense(shape, strides); }
bool is_row_major(const Sizes& shape, const Sizes& strides) {
  return is_dense<Size>(shape, strides);
}

std::optional<Strides> reshaped_strides(Extents shape, Extents strides, Extents new_shape) {
  return restride(shape, strides, new_shape);
}

std::optional<Sizes> reshaped_strides(const Sizes& shape, const Sizes& strides,
                                      const Sizes& new_shape) {
  return restride<Size>(shape, strides, new_shape);
}

}  // namespace jit
}  // namespace ingot

#include "dsl/ops/indexing.h"

#include <ingot/elementwise.h>
#include <ingot/gather.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/ops/along.h"
#include "dsl/ops/matrices.h"
#include "dsl/ops/positions.h"
#include "dsl/ops/primitives.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot {
namespace dsl {
namespace {

struct Run {
  std::int64_t start;
  std::int64_t count;
  std::int64_t step;
};

Run run_of(const Slice& slice, std::int64_t extent) {
  if (slice.step == 0) fail<ArgumentError>("index: the step of a slice is 0");
  const std::int64_t step = std::clamp(slice.step, -extent - 1, extent + 1);
  const auto [start, stop] = ends_of(slice, extent);
  const std::int64_t span = std::max<std::int64_t>(step > 0 ? stop - start : start - stop, 0);
  const std::int64_t count = step == 1 ? span : jit::ceil_divide(span, std::abs(step));
  return {count > 0 ? start : 0, count, count > 1 ? step : 1};
}

[[noreturn]] void refuse_count(std::int64_t count, jit::Extents shape) {
  fail<IndexError>("index: {} indices are too many for an array of shape {}", count,
                   to_string(shape));
}

void check_integer(std::string_view caller, const Array& index) {
  if (jit::is_integer(index.dtype())) return;
  fail<TypeError>("{}: an index array must hold integers, not {}; convert it with astype", caller,
                  to_string(index.dtype()));
}

/// The shape that the index arrays broadcast to.
Shape broadcast_indices(std::span<const Index> indices) {
  Shape shape;
  for (const Index& index : indices) {
    const auto* array = std::get_if<Array>(&detail::Access::entry(index));
    if (array == nullptr) continue;
    check_integer("index", *array);
    if (const Shape before = shape; !jit::broadcast_into(shape, array->shape())) {
      fail<IndexError>("index: index arrays of shapes {} and {} do not broadcast",
                       to_string(before), to_string(array->shape()));
    }
  }
  return shape;
}

/// An index array as positions that are in range.
Array positions(const Array& index, std::int64_t extent, int axis, IndexMode mode,
                jit::Indexer indexer) {
  if (mode == IndexMode::raise || extent == 0) return checked_index(index, extent, axis, indexer);
  const DType type = position_type(extent);
  if (mode == IndexMode::clip) {
    return astype(clip(index, 0, extent - 1), type);
  }
  const bool holds_extent = std::cmp_less_equal(extent, jit::highest(index.dtype()));
  return astype(remainder(holds_extent ? index : astype(index, type), extent), type);
}

}  // namespace

std::int64_t checked_position(std::int64_t position, int axis, std::int64_t extent) {
  if (position < -extent || position >= extent)
    fail<IndexError>("index {} is out of range for axis {}, of extent {}", position, axis, extent);
  return position < 0 ? position + extent : position;
}

std::pair<std::int64_t, std::int64_t> ends_of(const Slice& slice, std::int64_t extent) {
  const bool forward = slice.step > 0;
  const std::int64_t low = forward ? 0 : -1;
  const std::int64_t high = extent + low;
  const auto place = [&](std::optional<std::int64_t> end, std::int64_t otherwise) {
    return end ? std::clamp(*end < 0 ? *end + extent : *end, low, high) : otherwise;
  };
  return {place(slice.start, forward ? low : high), place(slice.stop, forward ? high : low)};
}

Array with_trailing_axes(const Array& x, int count) {
  if (count == 0 || x.ndim() == 0) return x;
  Shape added;
  for (int k = 0; k < count; ++k) added.push_back(x.ndim() + k);
  return expand_dims(x, added);
}

bool arrays_are_adjacent(std::span<const Index> indices) {
  const auto is_advanced = [](const Index& index) {
    return holds<Array>(index) || holds<std::int64_t>(index);
  };
  const auto first = std::ranges::find_if(indices, is_advanced);
  return std::none_of(std::find_if_not(first, indices.end(), is_advanced), indices.end(),
                      is_advanced);
}

std::pair<Array, std::vector<Index>> without_masks(Array x, std::span<const Index> indices) {
  const auto axes_of = [](const Index& index) {
    return is_mask(index) ? std::get<Array>(detail::Access::entry(index)).ndim()
                          : !holds<NewAxis>(index) && !holds<Ellipsis>(index);
  };
  int spare = x.ndim();
  for (const Index& index : indices) spare -= axes_of(index);
  if (spare < 0) refuse_count(x.ndim() - spare, node_of(x).shape());
  std::vector<Index> plain;
  for (int axis = 0; const Index& index : indices) {
    if (!is_mask(index)) {
      plain.push_back(index);
      axis += holds<Ellipsis>(index) ? std::exchange(spare, 0) : axes_of(index);
      continue;
    }
    // The mask's axes become one, so that positions need not be taken apart.
    const auto& mask = std::get<Array>(detail::Access::entry(index));
    check_same_device("index", node_of(x), node_of(mask));
    // An empty axis of a mask fits any, and chooses none of it.
    for (int k = 0; k < mask.ndim(); ++k) {
      if (mask.shape()[k] == 0) x = slice_along(x, axis + k, 0, 0);
    }
    const jit::Extents shape = node_of(x).shape();
    check_mask(mask, shape.subspan(axis, mask.ndim()));
    if (mask.ndim() != 1) {
      x = reshape(
          x, joined(joined(shape.first(axis), mask.size()), shape.subspan(axis + mask.ndim())));
    }
    plain.emplace_back(true_positions(mask.ndim() == 1 ? mask : reshape(mask, mask.size())));
    ++axis;
  }
  return {x, plain};
}

void check_mask(const Array& mask, jit::Extents covered) {
  if (std::ranges::equal(covered, mask.shape())) return;
  fail<IndexError>("index: a mask of shape {} does not match axes of shape {}",
                   to_string(mask.shape()), to_string(covered));
}

Selection select_basic(jit::Extents shape, std::span<const Index> indices) {
  if (indices.size() > shape.size()) refuse_count(std::ssize(indices), shape);
  Selection chosen;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const auto* const entry =
        axis < std::ssize(indices) ? &detail::Access::entry(indices[axis]) : nullptr;
    if (const auto* const position = std::get_if<std::int64_t>(entry)) {
      chosen.view.starts.push_back(checked_position(*position, axis, shape[axis]));
      continue;
    }
    const auto [start, count, step] =
        entry != nullptr ? run_of(std::get<Slice>(*entry), shape[axis]) : Run{0, shape[axis], 1};
    chosen.view.starts.push_back(start);
    chosen.view.add_axis(axis, step);
    chosen.shape.push_back(count);
  }
  return chosen;
}

View choose(const Array& x, std::span<const Index> indices, std::optional<jit::Indexer> indexer) {
  const jit::Extents shape = node_of(x).shape();
  const std::int64_t ellipses = std::ranges::count_if(indices, holds<Ellipsis>);
  const std::int64_t added = std::ranges::count_if(indices, holds<NewAxis>);
  const std::int64_t used = std::ssize(indices) - ellipses - added;
  const Shape block = broadcast_indices(indices);
  if (ellipses > 1) fail<IndexError>("index: there can be only one ellipsis");
  if (used > x.ndim()) refuse_count(used, shape);

  View view(x);
  // The index arrays share one block of axes, and this many axes of the result follow it.
  std::optional<std::int64_t> following;
  const auto place_block = [&] {
    if (following || block.empty()) return;
    const std::int64_t slices = std::ranges::count_if(indices, holds<Slice>);
    following = x.ndim() - used + slices + added - view.shape().size();
    for (const std::int64_t extent : block) view.repeat_axis(extent);
  };
  if (!block.empty() && !arrays_are_adjacent(indices)) place_block();

  int axis = 0;
  for (const Index& index : indices) {
    if (const auto* position = std::get_if<std::int64_t>(&detail::Access::entry(index))) {
      view.start_at(axis, checked_position(*position, axis, shape[axis]));
      ++axis;
    } else if (const auto* slice = std::get_if<Slice>(&detail::Access::entry(index))) {
      const auto [start, count, step] = run_of(*slice, shape[axis]);
      view.start_at(axis, start);
      view.add_axis(axis, count, step);
      ++axis;
    } else if (const auto* array = std::get_if<Array>(&detail::Access::entry(index))) {
      place_block();
      const Array aligned = with_trailing_axes(*array, static_cast<int>(following.value_or(0)));
      view.index_with(axis,
                      indexer ? checked_index(aligned, shape[axis], axis, *indexer) : aligned);
      ++axis;
    } else if (holds<NewAxis>(index)) {
      view.repeat_axis(1);
    } else {
      for (std::int64_t k = used; k < x.ndim(); ++k) view.keep_axis(axis++);
    }
  }
  while (axis < x.ndim()) view.keep_axis(axis++);
  jit::check_shape("index", view.shape());
  return view;
}

}  // namespace dsl

Array Array::operator()(std::span<const Index> indices) const {
  if (std::ranges::none_of(indices, dsl::is_mask)) return dsl::choose(*this, indices).build();
  const auto [source, plain] = dsl::without_masks(*this, indices);
  const bool only_masks = std::ranges::all_of(
      indices, [](const Index& index) { return dsl::is_mask(index) || !dsl::holds<Array>(index); });
  return dsl::choose(source, plain,
                     only_masks ? std::nullopt : std::optional(jit::Indexer::indexing))
      .build();
}

namespace {

/// An empty list has no integers to show that it holds positions.
bool is_empty_list(const Array& indices) {
  return indices.size() == 0 && indices.dtype() == float64;
}

}  // namespace

Array take(const Array& x, const Array& indices, const TakeOptions& options) {
  dsl::check_same_device("take", dsl::node_of(x), dsl::node_of(indices));
  if (is_empty_list(indices)) return take(x, astype(indices, int64), options);
  dsl::check_integer("take", indices);
  const Array source = options.axis ? x : reshape(x, x.size());
  const int axis = jit::checked_axis("take", options.axis.value_or(0), source.ndim());
  dsl::View view(source);
  for (int k = 0; k < axis; ++k) view.keep_axis(k);
  for (const std::int64_t extent : indices.shape()) view.repeat_axis(extent);
  for (int k = axis + 1; k < source.ndim(); ++k) view.keep_axis(k);
  const Array aligned = dsl::with_trailing_axes(indices, source.ndim() - axis - 1);
  view.index_with(
      axis, dsl::positions(aligned, source.shape()[axis], axis, options.mode, jit::Indexer::take));
  return view.build();
}

Array take_along_axis(const Array& x, const Array& indices, const TakeAlongAxisOptions& options) {
  dsl::check_same_device("take_along_axis", dsl::node_of(x), dsl::node_of(indices));
  if (is_empty_list(indices)) return take_along_axis(x, astype(indices, int64), options);
  if (!options.axis) return take_along_axis(ravel(x), indices, {.mode = options.mode});
  dsl::check_integer("take_along_axis", indices);
  const int axis = jit::checked_axis("take_along_axis", *options.axis, x.ndim());
  const Shape own = x.shape();
  Shape shape = own;
  shape[axis] = 1;
  if (indices.ndim() != x.ndim() || !jit::broadcast_into(shape, indices.shape())) {
    fail<ShapeError>(
        "take_along_axis: the array's shape {} and the indices' shape {} must have the same rank, "
        "and broadcast on every axis but {}",
        to_string(own), to_string(indices.shape()), axis);
  }
  dsl::View view(x);
  for (int k = 0; k < x.ndim(); ++k) {
    const bool is_kept = k != axis && own[k] == shape[k];
    is_kept ? view.keep_axis(k) : view.repeat_axis(shape[k]);
  }
  view.index_with(
      axis, dsl::positions(indices, own[axis], axis, options.mode, jit::Indexer::take_along_axis));
  return view.build();
}

}  // namespace ingot

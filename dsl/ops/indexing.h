// NumPy's rules for what an index chooses, which reading and updating share.
#pragma once

#include <ingot/array.h>
#include <ingot/index.h>

#include <span>
#include <variant>

#include "dsl/core/node.h"
#include "dsl/ops/view.h"

namespace ingot::dsl {

template <class T>
bool holds(const Index& index) {
  return std::holds_alternative<T>(detail::Access::entry(index));
}

/// Counts a position from the start of its axis, and refuses one that is out of range.
std::int64_t checked_position(std::int64_t position, int axis, std::int64_t extent);

/// Where a slice starts and stops among `extent` elements. Going backward, -1 is the place before
/// the first.
std::pair<std::int64_t, std::int64_t> ends_of(const Slice& slice, std::int64_t extent);

inline bool is_mask(const Index& index) {
  return holds<Array>(index) && std::get<Array>(detail::Access::entry(index)).dtype() == bool_;
}
void check_mask(const Array& mask, jit::Extents covered);

/// `x` reshaped, and an index into that with positions in place of each mask. It evaluates the
/// masks.
std::pair<Array, std::vector<Index>> without_masks(Array x, std::span<const Index> indices);

struct Selection {
  Shape shape;
  jit::ViewAttributes view;
};
/// What integers and slices alone choose from an array of this shape.
Selection select_basic(jit::Extents shape, std::span<const Index> indices);

/// The elements that integers, slices, `newaxis`, `ellipsis` and integer arrays choose. With no
/// `indexer` the arrays are known to be in range.
View choose(const Array& x, std::span<const Index> indices,
            std::optional<jit::Indexer> indexer = jit::Indexer::indexing);

/// Whether nothing stands between the arrays and integers of an index. If so the arrays' axes take
/// their place in the result; if not they come first.
bool arrays_are_adjacent(std::span<const Index> indices);

/// `x` in a shape that broadcasts along `count` more axes after its own.
Array with_trailing_axes(const Array& x, int count);

}  // namespace ingot::dsl

// Tangents and cotangents. Each carries a mask of where it exists at all, so that an arm that
// `select` did not take, or an element that a slice left out, gives 0 even where its derivative is
// NaN.
#pragma once

#include <ingot/array.h>

#include <functional>
#include <optional>
#include <vector>

#include "dsl/core/history.h"

namespace ingot::dsl {

/// Nothing stands for a change that exists nowhere.
using MaybeChange = std::optional<Change>;
using Changes = std::vector<MaybeChange>;

// Arrays broadcast in all of these.
Change only(const Change& change, const Array& condition);
Change times(const Change& change, const Array& factor);
Change with_type(const Change& change, DType type);
/// The two have one shape.
MaybeChange plus(const MaybeChange& a, const MaybeChange& b);

/// 1 where the change exists and 0 elsewhere, in float32.
Array presence(const Change& change);

/// Through a map that only moves and adds elements. `drops` if some of its results may have no
/// source.
Change through(const Change& change, const std::function<Array(const Array&)>& map,
               bool drops = false);
/// Through a linear map of the last `core` axes, in which any element may reach any other.
Change through_all(const Change& change, int core, const std::function<Array(const Array&)>& map);

/// The matrix product with a constant, on its left or its right.
Change times_matrix(const Change& change, const Array& matrix, bool on_right);

Change broadcast_change(const Change& change, const Shape& shape);
/// Its transpose: the sum over the axes that broadcast.
Change sum_to(const Change& change, const Shape& shape);

}  // namespace ingot::dsl

// These find positions, and convert between their forms. Positions are int64.
#pragma once

#include <ingot/array.h>

#include <optional>
#include <vector>

namespace ingot {

/// The row-major positions of the elements that are not 0. It evaluates them.
Array flatnonzero(const Array& x);
/// The same as a matrix, with a row of coordinates for each.
Array argwhere(const Array& x);

/// For each axis of the shape, the coordinates of these row-major positions. It evaluates them, to
/// refuse one that is outside.
[[nodiscard]] std::vector<Array> unravel_index(const Array& indices, const Shape& shape);
/// The inverse of `unravel_index`.
Array ravel_multi_index(const std::vector<Array>& multi_index, const Shape& dims);

/// The rows and the columns of the elements that `tril` keeps, in a matrix of `n` rows and `m`
/// columns.
[[nodiscard]] std::vector<Array> tril_indices(Integer n, Integer k = 0,
                                              std::optional<Integer> m = {});
/// The same for `triu`.
[[nodiscard]] std::vector<Array> triu_indices(Integer n, Integer k = 0,
                                              std::optional<Integer> m = {});

/// The bin that each element falls in, where bin `i` ends at `bins[i]`, and holds that edge if
/// `right` is true. It evaluates the edges, which must ascend or descend.
Array digitize(const Array& x, const Array& bins, bool right = false);

/// The positions that sort by the last key, then by the one before it, and so on.
Array lexsort(const std::vector<Array>& keys, Integer axis = -1);

}  // namespace ingot

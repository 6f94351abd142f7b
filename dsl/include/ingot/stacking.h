// These are NumPy's shorthands for joining arrays and for cutting them up.
#pragma once

#include <ingot/array.h>
#include <ingot/manipulation.h>

#include <vector>

namespace ingot {

/// Joins arrays along their second axis, or end to end if they have only one.
/// \advice the arrays are one list, as in hstack([a, b])
Array hstack(const std::vector<Array>& arrays);
/// Joins arrays along their first axis. One with a single axis is a row.
/// \advice the arrays are one list, as in vstack([a, b])
Array vstack(const std::vector<Array>& arrays);
/// Joins arrays along their third axis. A matrix is one layer, and a single axis is a row of one.
/// \advice the arrays are one list, as in dstack([a, b])
Array dstack(const std::vector<Array>& arrays);
/// Joins arrays along their second axis. One with a single axis is a column.
/// \advice the arrays are one list, as in column_stack([a, b])
Array column_stack(const std::vector<Array>& arrays);

/// `x` with `values` after it along the axis. Without one, both are flattened first.
Array append(const Array& x, const Array& values, const RepeatOptions& options = {});

/// Cuts an axis into so many equal parts, or at each of a list of positions.
/// \view
[[nodiscard]] std::vector<Array> split(const Array& x, Integer sections,
                                       const StackOptions& options = {});
[[nodiscard]] std::vector<Array> split(const Array& x, const std::vector<Integer>& positions,
                                       const StackOptions& options = {});
[[nodiscard]] inline std::vector<Array> split(const Array& x,
                                              std::initializer_list<Integer> positions,
                                              const StackOptions& options = {}) {
  return split(x, std::vector(positions), options);
}
/// `split`, but the parts need not be equal. The first ones are then longer by one.
/// \view
[[nodiscard]] std::vector<Array> array_split(const Array& x, Integer sections,
                                             const StackOptions& options = {});

}  // namespace ingot

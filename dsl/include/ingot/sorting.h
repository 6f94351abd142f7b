// Order along an axis. NaN is greater than every number, the two zeros are equal, and complex
// numbers go by their real and then their imaginary parts.
#pragma once

#include <ingot/array.h>
#include <ingot/reductions.h>

#include <optional>

namespace ingot {

struct SortOptions {
  Integer axis = -1;
  bool descending = false;
};

/// Equal elements keep their order, in either direction.
Array sort(const Array& x, const SortOptions& options = {});
/// The positions that sort the axis, in int64.
Array argsort(const Array& x, const SortOptions& options = {});

struct TopKOptions {
  Integer axis = -1;
  bool largest = true;
};
struct TopKResult {
  Array values;
  Array indices;
};
/// The first `k` elements of a sort, the largest first. It does not sort the rest.
[[nodiscard]] TopKResult top_k(const Array& x, Integer k, const TopKOptions& options = {});

/// The middle element, or the mean of the two. NaN wins, and bools and integers give float64.
Array median(const Array& x, const ReduceOptions& options = {});
/// Interpolates linearly between the sorted elements, at fractions from 0 to 1. The axes of `q`
/// come first, and an array `q` is evaluated to check it.
Array quantile(const Array& x, const Operand& q, const ReduceOptions& options = {});

enum class Side : std::uint8_t { left, right };
struct SearchSortedOptions {
  /// Whether a value goes before or after those that equal it.
  Side side = Side::left;
  /// The positions that sort the array, if it is not in order.
  std::optional<Array> sorter = {};
};
/// Where each value would go in an ascending array of one axis.
Array searchsorted(const Array& sorted, const Operand& values,
                   const SearchSortedOptions& options = {});

struct IsinOptions {
  bool invert = false;
};
/// Whether each element of `x` equals some element of `set`.
Array isin(const Operand& x, const Operand& set, const IsinOptions& options = {});

}  // namespace ingot

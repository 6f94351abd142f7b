// NaN is greater than every number, the two zeros are equal, and complex
// numbers go by their real and then their imaginary parts.
#pragma once

#include <ingot/array.h>
#include <ingot/reductions.h>

#include <optional>

namespace ingot {

/// \positional axis
struct SortOptions {
  /// With no axis at all, the array is flattened first.
  std::optional<Integer> axis = -1;
  bool descending = false;
  /// Every sort is stable, so this changes nothing.
  bool stable = true;
};

/// The elements in order. Equal elements keep their order, in either direction.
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

/// `quantile`, at percentages from 0 to 100.
Array percentile(const Array& x, const Operand& q, const ReduceOptions& options = {});

enum class Side : std::uint8_t { left, right };
/// \positional side sorter
struct SearchSortedOptions {
  /// Whether a value goes before or after those that equal it.
  Side side = Side::left;
  /// The positions that sort the array, if it is not in order.
  std::optional<Array> sorter = {};
};
/// Where each value of `x2` would go in `x1`, which ascends along its one axis.
Array searchsorted(const Array& x1, const Operand& x2, const SearchSortedOptions& options = {});

struct IsinOptions {
  bool invert = false;
};
/// Whether each element of `x1` equals some element of `x2`.
Array isin(const Operand& x1, const Operand& x2, const IsinOptions& options = {});

}  // namespace ingot

// Where the shape of a result depends on the values, the call
// evaluates them, so it cannot be part of a prepared function.
#pragma once

#include <ingot/array.h>

#include <optional>
#include <utility>
#include <vector>

namespace ingot {

/// For each axis, the positions of the elements that are not 0, in row-major order.
[[nodiscard]] std::vector<Array> nonzero(const Array& x);

struct UniqueAllResult {
  Array values;
  Array indices;          ///< Where each first occurs.
  Array inverse_indices;  ///< Which value each element of `x` is, in the shape of `x`.
  Array counts;
};
struct UniqueCountsResult {
  Array values;
  Array counts;
};
struct UniqueInverseResult {
  Array values;
  Array inverse_indices;
};
/// The distinct elements of the flattened array, in ascending order. Each NaN is distinct.
Array unique_values(const Array& x);
/// The distinct elements, and how often each occurs.
[[nodiscard]] UniqueCountsResult unique_counts(const Array& x);
/// The distinct elements, and which of them each element of `x` is.
[[nodiscard]] UniqueInverseResult unique_inverse(const Array& x);
/// The distinct elements, where each first occurs, the inverse and the counts.
[[nodiscard]] UniqueAllResult unique_all(const Array& x);

/// The distinct elements that are in either array, in ascending order.
Array union1d(const Array& x1, const Array& x2);
/// The distinct elements that are in both arrays, in ascending order.
Array intersect1d(const Array& x1, const Array& x2);
/// The distinct elements of `x1` that are not in `x2`, in ascending order.
Array setdiff1d(const Array& x1, const Array& x2);
/// The distinct elements that are in just one of the arrays, in ascending order.
Array setxor1d(const Array& x1, const Array& x2);

/// \positional weights minlength
struct BincountOptions {
  /// What each element adds in place of 1. The totals are float64, or complex128.
  std::optional<Array> weights = {};
  Integer minlength = 0;
};
/// How often each of 0, 1, 2 and so on occurs in an array of one axis.
Array bincount(const Array& x, const BincountOptions& options = {});

/// \positional range density weights
struct HistogramOptions {
  /// For a count of bins. By default it is from the least element to the greatest, which evaluates.
  std::optional<std::pair<double, double>> range = {};
  std::optional<Array> weights = {};
  /// Scales the counts so that the area is 1.
  bool density = false;
};
struct HistogramResult {
  Array counts;
  Array edges;
};
/// Counts all the elements in so many bins of one width, or between edges. Each bin holds its lower
/// edge, and the last its upper edge too. Elements outside them are left out.
[[nodiscard]] HistogramResult histogram(const Array& x, Integer bins = 10,
                                        const HistogramOptions& options = {});
/// The same between edges that do not decrease. It evaluates them to check that.
[[nodiscard]] HistogramResult histogram(const Array& x, const Array& edges,
                                        const HistogramOptions& options = {});

}  // namespace ingot

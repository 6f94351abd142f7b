// Finding and counting elements. Where the shape of a result depends on the values, the call
// evaluates them, so it cannot be part of a prepared function.
#pragma once

#include <ingot/array.h>

#include <optional>
#include <utility>
#include <vector>

namespace ingot {

/// For each axis, the positions of the elements that are not 0, in row-major order.
[[nodiscard]] std::vector<Array> nonzero(const Array& x);

// The distinct elements of the flattened array, in ascending order. Each NaN is distinct.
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
Array unique_values(const Array& x);
[[nodiscard]] UniqueCountsResult unique_counts(const Array& x);
[[nodiscard]] UniqueInverseResult unique_inverse(const Array& x);
[[nodiscard]] UniqueAllResult unique_all(const Array& x);

struct BincountOptions {
  /// What each element adds in place of 1. The totals are float64, or complex128.
  std::optional<Array> weights = {};
  Integer minlength = 0;
};
/// How often each of 0, 1, 2 and so on occurs in an array of one axis.
Array bincount(const Array& x, const BincountOptions& options = {});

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
/// Counts all the elements in bins of one width. Each holds its lower edge, and the last its upper
/// edge too. Elements outside them are left out.
[[nodiscard]] HistogramResult histogram(const Array& x, Integer bins = 10,
                                        const HistogramOptions& options = {});
/// The same between edges that do not decrease. It evaluates them to check that.
[[nodiscard]] HistogramResult histogram(const Array& x, const Array& edges,
                                        const HistogramOptions& options = {});

}  // namespace ingot

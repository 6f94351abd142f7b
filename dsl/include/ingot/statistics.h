// These describe samples. Bools and integers give float64, except in `ptp`.
#pragma once

#include <ingot/array.h>
#include <ingot/reductions.h>

#include <optional>

namespace ingot {

/// The greatest element less the least.
Array ptp(const Array& x, const ReduceOptions& options = {});

/// \positional axis weights
struct AverageOptions {
  Axes axis = {};
  /// It has the shape of `x`, or the extents of the axes in their order.
  std::optional<Array> weights = {};
  bool keepdims = false;
};
/// The mean, in which each element counts by its weight.
Array average(const Array& x, const AverageOptions& options = {});

/// \positional y rowvar bias ddof
struct CovOptions {
  /// More variables, which come after those of `x`.
  std::optional<Array> y = {};
  /// Whether each row is a variable, and each column an observation.
  bool rowvar = true;
  /// Makes the default `ddof` 0, and not 1.
  bool bias = false;
  /// This is taken from the count of observations before dividing by it.
  std::optional<Integer> ddof = {};
};
/// The covariance of each pair of variables, in at least float64. That of one variable has rank 0.
Array cov(const Array& x, const CovOptions& options = {});

/// \positional y rowvar
struct CorrcoefOptions {
  std::optional<Array> y = {};
  bool rowvar = true;
};
/// Pearson's correlation of each pair of variables, which are given as to `cov`.
Array corrcoef(const Array& x, const CorrcoefOptions& options = {});

}  // namespace ingot

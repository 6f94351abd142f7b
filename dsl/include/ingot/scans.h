// These work along one axis, and `diff` undoes a running sum.
#pragma once

#include <ingot/array.h>

#include <optional>
#include <variant>

namespace ingot {

/// \positional axis
struct CumulativeOptions {
  /// It may be left out for an array of one axis.
  std::optional<Integer> axis = {};
};

/// \positional axis
struct CumulativeSumOptions {
  /// It may be left out for an array of one axis.
  std::optional<Integer> axis = {};
  /// The elements are converted to it first. By default bools and integers widen to 64 bits.
  std::optional<DType> dtype = {};
  /// Starts with the total of no elements, so the axis grows by one.
  bool include_initial = false;
};

/// The total of the elements so far.
Array cumulative_sum(const Array& x, const CumulativeSumOptions& options = {});
/// The product of the elements so far.
Array cumulative_prod(const Array& x, const CumulativeSumOptions& options = {});

/// \positional axis dtype
struct RunningOptions {
  /// Left out, the array is flattened first.
  std::optional<Integer> axis = {};
  std::optional<DType> dtype = {};
};

/// NumPy's form of `cumulative_sum`.
Array cumsum(const Array& x, const RunningOptions& options = {});
/// NumPy's form of `cumulative_prod`.
Array cumprod(const Array& x, const RunningOptions& options = {});

/// The least element so far, of a real array. NaN wins.
Array cumulative_min(const Array& x, const CumulativeOptions& options = {});
/// The greatest element so far, of a real array. NaN wins.
Array cumulative_max(const Array& x, const CumulativeOptions& options = {});

/// \positional n axis prepend append
struct DiffOptions {
  /// A number, or an array that matches `x` but along the axis.
  using End = std::optional<std::variant<Scalar, Array>>;

  Integer axis = -1;
  /// How many times to take differences.
  Integer n = 1;
  /// A number or an array that is joined to the start of the axis first.
  End prepend = {};
  /// The same for its end.
  End append = {};
};

/// Each element less the one before it. For bools, whether they differ.
Array diff(const Array& x, const DiffOptions& options = {});

}  // namespace ingot

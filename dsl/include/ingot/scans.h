// Running totals along one axis, and the differences that undo them.
#pragma once

#include <ingot/array.h>

#include <optional>
#include <variant>

namespace ingot {

struct CumulativeOptions {
  /// It may be left out for an array of one axis.
  std::optional<Integer> axis = {};
};

struct CumulativeSumOptions {
  /// It may be left out for an array of one axis.
  std::optional<Integer> axis = {};
  /// The elements are converted to it first. By default bools and integers widen to 64 bits.
  std::optional<DType> dtype = {};
  /// Starts with the total of no elements, so the axis grows by one.
  bool include_initial = false;
};

Array cumulative_sum(const Array& x, const CumulativeSumOptions& options = {});
Array cumulative_prod(const Array& x, const CumulativeSumOptions& options = {});

// The limit so far, of a real array. NaN wins.
Array cumulative_min(const Array& x, const CumulativeOptions& options = {});
Array cumulative_max(const Array& x, const CumulativeOptions& options = {});

struct DiffOptions {
  /// A number, or an array that matches `x` but along the axis.
  using End = std::optional<std::variant<Scalar, Array>>;

  Integer axis = -1;
  /// How many times to take differences.
  Integer n = 1;
  /// Joined to the ends of the axis first.
  End prepend = {};
  End append = {};
};

/// Each element less the one before it. For bools, whether they differ.
Array diff(const Array& x, const DiffOptions& options = {});

}  // namespace ingot

// A reduction combines the elements along `axis`, which is by default every axis. It removes those
// axes, or with `keepdims` leaves them with extent 1.
#pragma once

#include <ingot/array.h>

#include <optional>

namespace ingot {

/// \positional axis
struct ReduceOptions {
  Axes axis = {};
  bool keepdims = false;
};

/// \positional axis
struct SumOptions {
  Axes axis = {};
  /// The elements are converted to it first. By default bools and integers widen to 64 bits.
  std::optional<DType> dtype = {};
  bool keepdims = false;
};

/// \positional axis
struct VarianceOptions {
  Axes axis = {};
  /// Taken from the count before dividing by it: 1 gives the sample variance.
  double correction = 0;
  bool keepdims = false;
};

/// \positional axis
struct SearchOptions {
  /// Left out, positions count through the whole array in row-major order.
  std::optional<Integer> axis = {};
  bool keepdims = false;
};

/// The total. Float sums are blocked, and have the same bits with any number of threads.
Array sum(const Array& x, const SumOptions& options = {});
/// The product.
Array prod(const Array& x, const SumOptions& options = {});

/// The least element of a real array. NaN wins, and an empty axis is an error.
Array min(const Array& x, const ReduceOptions& options = {});
/// The greatest element of a real array. NaN wins, and an empty axis is an error.
Array max(const Array& x, const ReduceOptions& options = {});
/// The first position of the least element, or of a NaN.
Array argmin(const Array& x, const SearchOptions& options = {});
/// The first position of the greatest element, or of a NaN.
Array argmax(const Array& x, const SearchOptions& options = {});

/// The average. Bools and integers give float64.
Array mean(const Array& x, const ReduceOptions& options = {});
/// The mean squared distance from the mean, in two passes.
Array var(const Array& x, const VarianceOptions& options = {});
// Call it by its qualified name, since `std` is also a namespace.
/// The square root of `var`.
Array std(const Array& x, const VarianceOptions& options = {});
/// `log(sum(exp(x)))`, without overflow.
Array logsumexp(const Array& x, const ReduceOptions& options = {});

/// Whether some element is not 0.
Array any(const Array& x, const ReduceOptions& options = {});
/// Whether no element is 0.
Array all(const Array& x, const ReduceOptions& options = {});
/// How many elements are not 0.
Array count_nonzero(const Array& x, const ReduceOptions& options = {});

}  // namespace ingot

// Reductions. Each combines the elements along `axis`, by default every axis, and removes those
// axes, or with `keepdims` leaves them with extent 1: `sum(x, {.axis = 1, .keepdims = true})`.
#pragma once

#include <ingot/array.h>

#include <optional>

namespace ingot {

struct ReduceOptions {
  Axes axis = {};
  bool keepdims = false;
};

struct SumOptions {
  Axes axis = {};
  /// The elements are converted to it first. By default bools and integers widen to 64 bits.
  std::optional<DType> dtype = {};
  bool keepdims = false;
};

struct VarianceOptions {
  Axes axis = {};
  /// Taken from the count before dividing by it: 1 gives the sample variance.
  double correction = 0;
  bool keepdims = false;
};

struct SearchOptions {
  /// Left out, positions count through the whole array in row-major order.
  std::optional<Integer> axis = {};
  bool keepdims = false;
};

/// Float sums are blocked, and have the same bits with any number of threads.
Array sum(const Array& x, const SumOptions& options = {});
Array prod(const Array& x, const SumOptions& options = {});

// Limits of real arrays. NaN wins, a tie goes to the first, and an empty axis is an error.
Array min(const Array& x, const ReduceOptions& options = {});
Array max(const Array& x, const ReduceOptions& options = {});
Array argmin(const Array& x, const SearchOptions& options = {});
Array argmax(const Array& x, const SearchOptions& options = {});

// Statistics. Bools and integers give float64.
Array mean(const Array& x, const ReduceOptions& options = {});
/// The mean squared distance from the mean, in two passes.
Array var(const Array& x, const VarianceOptions& options = {});
/// The square root of `var`. Call it by its qualified name: a bare `std` is also the namespace.
Array std(const Array& x, const VarianceOptions& options = {});
/// `log(sum(exp(x)))`, without overflow.
Array logsumexp(const Array& x, const ReduceOptions& options = {});

// Logic. Any value but 0 is true.
Array any(const Array& x, const ReduceOptions& options = {});
Array all(const Array& x, const ReduceOptions& options = {});
Array count_nonzero(const Array& x, const ReduceOptions& options = {});

}  // namespace ingot

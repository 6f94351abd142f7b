#include <ingot/elementwise.h>
#include <ingot/linalg.h>
#include <ingot/manipulation.h>
#include <ingot/sorting.h>
#include <ingot/statistics.h>

#include <algorithm>

#include "dsl/ops/accumulation.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/matrices.h"

namespace ingot {
namespace {

/// Weights that have an axis for each of `axes`, as ones that broadcast to `x`.
Array weights_for(const Array& x, const Array& weights, const Axes& given) {
  if (weights.shape() == x.shape()) return weights;
  const Shape axes = jit::checked_axes("average", given, x.ndim());
  if (given.all() || weights.shape() != dsl::extents_along(x, axes)) {
    fail<ShapeError>(
        "average: weights of shape {} fit neither shape {} nor its extents along 'axis'",
        to_string(weights.shape()), to_string(x.shape()));
  }
  Shape own;
  for (int axis = 0; axis < axes.size(); ++axis) own.push_back(axis);
  Shape padded = weights.shape();
  while (padded.size() < x.ndim()) padded.push_back(1);
  return broadcast_to(moveaxis(reshape(weights, padded), own, axes), x.shape());
}

/// With a row for each variable.
Array variables(std::string_view caller, const Array& x, bool rowvar) {
  if (x.ndim() > 2)
    fail<ShapeError>("{}: shape {} has more than two axes", caller, to_string(x.shape()));
  if (x.ndim() < 2) return reshape(x, {1, x.size()});
  return rowvar ? x : matrix_transpose(x);
}

Array covariances(std::string_view caller, const Array& x, const CovOptions& options) {
  Array rows = variables(caller, x, options.rowvar);
  if (options.y) {
    const Array more = variables(caller, *options.y, options.rowvar);
    if (more.shape()[1] != rows.shape()[1]) {
      fail<ShapeError>("{}: x has {} observations, but y has {}", caller, rows.shape()[1],
                       more.shape()[1]);
    }
    rows = concat({rows, more});
  }
  rows = astype(rows, result_type(rows.dtype(), float64));
  const Array centred = rows - mean(rows, {.axis = 1, .keepdims = true});
  const double freedom = static_cast<double>(rows.shape()[1]) -
                         static_cast<double>(options.ddof.value_or(options.bias ? 0 : 1));
  return matmul(centred, conj(matrix_transpose(centred))) * (1 / std::max(freedom, 0.0));
}

}  // namespace

Array ptp(const Array& x, const ReduceOptions& options) {
  dsl::check_ordered("ptp", x);
  jit::checked_axes("ptp", options.axis, x.ndim());
  return max(x, options) - min(x, options);
}

Array average(const Array& x, const AverageOptions& options) {
  jit::checked_axes("average", options.axis, x.ndim());
  if (!options.weights) return mean(x, {options.axis, options.keepdims});
  const DType common = result_type(x.dtype(), options.weights->dtype());
  const DType type = result_type(common, dsl::fraction_type(x.dtype()));
  const Array weights = dsl::widened(astype(weights_for(x, *options.weights, options.axis), type));
  const SumOptions along = {.axis = options.axis, .keepdims = options.keepdims};
  return astype(sum(astype(x, weights.dtype()) * weights, along) / sum(weights, along), type);
}

Array cov(const Array& x, const CovOptions& options) {
  return squeeze(covariances("cov", x, options));
}

Array corrcoef(const Array& x, const CorrcoefOptions& options) {
  const Array all = covariances("corrcoef", x, {.y = options.y, .rowvar = options.rowvar});
  const Array deviations = sqrt(real(linalg::diagonal(all)));
  const Array ratios = squeeze(all / expand_dims(deviations, 1) / deviations);
  if (!jit::is_complex(ratios.dtype())) return clip(ratios, -1, 1);
  return dsl::make_complex(clip(real(ratios), -1, 1), clip(imag(ratios), -1, 1));
}

}  // namespace ingot

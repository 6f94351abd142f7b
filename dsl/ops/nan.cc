// Reductions that skip NaN. Those that sort are in "dsl/numerics/quantiles.cc".
#include <ingot/elementwise.h>
#include <ingot/nan.h>

#include <cmath>

#include "dsl/ops/accumulation.h"
#include "jit/support/shape.h"

namespace ingot {
namespace {

bool may_be_nan(const Array& x) { return jit::kind_of(x.dtype()) >= jit::Kind::floating; }

/// `x` with this in place of each NaN. It checks the axes, so that an error names the caller.
Array filled(std::string_view caller, const Array& x, const Axes& axes, double number) {
  jit::checked_axes(caller, axes, x.ndim());
  return may_be_nan(x) ? select(isnan(x), number, x) : x;
}

Array count_numbers(const Array& x, const ReduceOptions& options) {
  return count_nonzero(!isnan(x), options);
}

/// In float64, since a narrower type may not hold the count.
Array divided(const Array& total, const Array& count) {
  return astype(total / astype(count, float64), total.dtype());
}

Array limit(std::string_view caller, const Array& x, const ReduceOptions& options, bool greatest) {
  dsl::check_ordered(caller, x);
  const Array numbers = filled(caller, x, options.axis, greatest ? -INFINITY : INFINITY);
  Array found = greatest ? max(numbers, options) : min(numbers, options);
  return may_be_nan(x) ? select(all(isnan(x), options), NAN, found) : found;
}

Array search(std::string_view caller, const Array& x, const SearchOptions& options, bool greatest) {
  dsl::check_ordered(caller, x);
  const Array numbers = filled(caller, x, {}, greatest ? -INFINITY : INFINITY);
  Array found = greatest ? argmax(numbers, options) : argmin(numbers, options);
  if (!may_be_nan(x)) return found;
  const Axes axes = options.axis ? Axes({*options.axis}) : Axes();
  if (any(all(isnan(x), {.axis = axes})).item<bool>())
    fail<ArgumentError>("{}: a row holds nothing but NaN", caller);
  return found;
}

Array spread(std::string_view caller, const Array& x, const VarianceOptions& options) {
  jit::checked_axes(caller, options.axis, x.ndim());
  const Array values = dsl::widened(x);
  const Array offsets =
      select(isnan(x), 0, values - nanmean(values, {.axis = options.axis, .keepdims = true}));
  const Array squares =
      jit::is_complex(x.dtype()) ? square(real(offsets)) + square(imag(offsets)) : square(offsets);
  const Array freedom = count_numbers(x, {options.axis, options.keepdims}) - options.correction;
  const Array total = sum(squares, {.axis = options.axis, .keepdims = options.keepdims});
  return select(freedom > 0, divided(total, freedom), NAN);
}

}  // namespace

Array nansum(const Array& x, const SumOptions& options) {
  return sum(filled("nansum", x, options.axis, 0), options);
}

Array nanprod(const Array& x, const SumOptions& options) {
  return prod(filled("nanprod", x, options.axis, 1), options);
}

Array nancumsum(const Array& x, const RunningOptions& options) {
  return cumsum(filled("nancumsum", x, {}, 0), options);
}

Array nancumprod(const Array& x, const RunningOptions& options) {
  return cumprod(filled("nancumprod", x, {}, 1), options);
}

Array nanmin(const Array& x, const ReduceOptions& options) {
  return limit("nanmin", x, options, false);
}

Array nanmax(const Array& x, const ReduceOptions& options) {
  return limit("nanmax", x, options, true);
}

Array nanargmin(const Array& x, const SearchOptions& options) {
  return search("nanargmin", x, options, false);
}

Array nanargmax(const Array& x, const SearchOptions& options) {
  return search("nanargmax", x, options, true);
}

Array nanmean(const Array& x, const ReduceOptions& options) {
  const Array numbers = filled("nanmean", dsl::widened(x), options.axis, 0);
  if (!may_be_nan(x)) return mean(x, options);
  const Array total = sum(numbers, {.axis = options.axis, .keepdims = options.keepdims});
  return astype(divided(total, count_numbers(x, options)), x.dtype());
}

Array nanvar(const Array& x, const VarianceOptions& options) {
  if (!may_be_nan(x)) return var(x, options);
  return astype(spread("nanvar", x, options), jit::part_type(x.dtype()));
}

Array nanstd(const Array& x, const VarianceOptions& options) {
  if (!may_be_nan(x)) return ingot::std(x, options);
  return astype(sqrt(spread("nanstd", x, options)), jit::part_type(x.dtype()));
}

}  // namespace ingot

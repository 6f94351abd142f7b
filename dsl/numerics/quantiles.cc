// Medians and quantiles, with and without NaN.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/gather.h>
#include <ingot/nan.h>
#include <ingot/sorting.h>
#include <ingot/views.h>

#include <cmath>

#include "dsl/numerics/networks.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/matrices.h"

namespace ingot {
namespace {

Array halfway(const Array& low, const Array& high) {
  return select(isinf(low + high), low / 2 + high / 2, (low + high) / 2);
}

Array between(const Array& low, const Array& high, const Array& weight) {
  // From the nearer end, so that it never leaves the interval.
  const Array near =
      select(weight < 0.5, low + (high - low) * weight, high - (high - low) * (1 - weight));
  const Array unbounded =
      select(weight == 0, low, select(weight == 1, high, low * (1 - weight) + high * weight));
  return select(isfinite(high - low), near, unbounded);
}

/// The sorted elements that become each result of a reduction, as a row. NaNs come last.
class Ranked {
 public:
  Ranked(std::string_view caller, const Array& x, const ReduceOptions& options, bool skips_nan)
      : caller_(caller),
        type_(dsl::fraction_type(x.dtype())),
        skips_nan_(skips_nan && jit::is_float(x.dtype())) {
    dsl::check_ordered(caller, x);
    const Shape axes = jit::checked_axes(caller, options.axis, x.ndim());
    const Shape others = dsl::other_axes(x, axes);
    shape_ = options.keepdims ? x.shape() : dsl::extents_along(x, others);
    for (const std::int64_t axis : options.keepdims ? axes : Shape()) shape_[axis] = 1;
    rows_ = dsl::grouped(x, {others, axes});
    if (length() == 0) rows_ = full({rows_.shape()[0], 1}, NAN, type_, x.device());
    rows_ = dsl::widened(astype(sort(rows_), type_));
  }

  [[nodiscard]] Array median() const {
    if (skips_nan_) {
      const Array last = last_number();
      const Array low = at(last / 2);
      return finish(select(last % 2 == 0, low, halfway(low, at((last + 1) / 2))), {});
    }
    const Array low = rows_(Slice{}, (length() - 1) / 2);
    return finish(length() % 2 == 1 ? low : halfway(low, rows_(Slice{}, length() / 2)), {});
  }

  /// `q` goes from 0 to `whole`.
  [[nodiscard]] Array quantiles(const Operand& q, double whole) {
    const Array given = q.array() != nullptr ? *q.array() : asarray(q.scalar(), {}, rows_.device());
    dsl::check_same_device(caller_, dsl::node_of(rows_), dsl::node_of(given));
    dsl::check_ordered(caller_, given);
    const double one = q.array() != nullptr ? 0 : dsl::to_double(q.scalar());
    if (q.array() != nullptr ? !all(given >= 0 && given <= whole).item<bool>()
                             : std::isnan(one) || one < 0 || one > whole)
      fail<ArgumentError>("{}: each {} must be from 0 to {}", caller_,
                          whole == 1 ? "fraction" : "percentage", whole);
    if (q.array() == nullptr && !skips_nan_) return finish(at_fraction(one / whole), {});
    const Array fractions = whole == 1 ? given : given / whole;
    if (!dsl::is_weak(q) && jit::is_float(fractions.dtype())) {
      type_ = result_type(type_, fractions.dtype());
      rows_ = dsl::widened(astype(rows_, type_));
    }
    return finish(at_fractions(fractions), given.shape());
  }

 private:
  [[nodiscard]] std::int64_t length() const { return rows_.shape()[1]; }

  /// For each row, or 0 if it has no number.
  [[nodiscard]] Array last_number() const {
    return maximum(count_nonzero(!isnan(rows_), {.axis = 1}) - 1, 0);
  }

  /// The last axis of `places` goes with the rows. A fraction is dropped.
  [[nodiscard]] Array at(const Array& places) const {
    const Array starts = arange(rows_.shape()[0], int64, rows_.device()) * length();
    return take(rows_, starts + astype(places, int64), {.mode = IndexMode::clip});
  }

  [[nodiscard]] Array at_fraction(double fraction) const {
    const double place = fraction * static_cast<double>(length() - 1);
    return between(rows_(Slice{}, static_cast<std::int64_t>(std::floor(place))),
                   rows_(Slice{}, static_cast<std::int64_t>(std::ceil(place))),
                   asarray(place - std::floor(place), rows_.dtype(), rows_.device()));
  }

  [[nodiscard]] Array at_fractions(const Array& fractions) const {
    const DType type =
        length() <= 1 << 24 && fractions.dtype() != float64 ? rows_.dtype() : float64;
    const Array last =
        skips_nan_ ? astype(last_number(), type) : asarray(length() - 1, type, rows_.device());
    const Array place = expand_dims(astype(fractions, type), -1) * last;
    // The two ends differ where they can, so that there is a slope by the fraction.
    const Array below = minimum(floor(place), maximum(last - 1, 0));
    return between(at(below), at(minimum(below + 1, last)), astype(place - below, rows_.dtype()));
  }

  /// `answers` has these axes, and then one for the rows.
  [[nodiscard]] Array finish(const Array& answers, const Shape& leading) const {
    const Array last = rows_(Slice{}, -1);
    return astype(reshape(skips_nan_ ? answers : select(isnan(last), last, answers),
                          dsl::joined(leading, shape_)),
                  type_);
  }

  std::string_view caller_;
  DType type_;
  bool skips_nan_;
  Shape shape_;
  Array rows_;
};

}  // namespace

Array median(const Array& x, const ReduceOptions& options) {
  constexpr std::int64_t most_in_network = 49;
  dsl::check_ordered("median", x);
  const Shape axes = jit::checked_axes("median", options.axis, x.ndim());
  const auto wires = dsl::wires_along(dsl::widened(x), axes, most_in_network);
  if (!wires) return Ranked("median", x, options, false).median();
  const std::vector<Array> all = dsl::ranked(*wires);
  const DType type = dsl::fraction_type(x.dtype());
  const auto at = [&](std::size_t k) { return dsl::widened(astype(all[k], type)); };
  const std::size_t half = all.size() / 2;
  const Array middle =
      astype(all.size() % 2 == 1 ? at(half) : halfway(at(half - 1), at(half)), type);
  return options.keepdims ? expand_dims(middle, axes) : middle;
}

Array nanmedian(const Array& x, const ReduceOptions& options) {
  return Ranked("nanmedian", x, options, true).median();
}

Array quantile(const Array& x, const Operand& q, const ReduceOptions& options) {
  return Ranked("quantile", x, options, false).quantiles(q, 1);
}

Array nanquantile(const Array& x, const Operand& q, const ReduceOptions& options) {
  return Ranked("nanquantile", x, options, true).quantiles(q, 1);
}

Array percentile(const Array& x, const Operand& q, const ReduceOptions& options) {
  return Ranked("percentile", x, options, false).quantiles(q, 100);
}

Array nanpercentile(const Array& x, const Operand& q, const ReduceOptions& options) {
  return Ranked("nanpercentile", x, options, true).quantiles(q, 100);
}

}  // namespace ingot

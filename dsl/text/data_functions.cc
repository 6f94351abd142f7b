// The functions of <ingot/sorting.h>, <ingot/counting.h> and <ingot/signal.h> in the language.
#include <ingot/counting.h>
#include <ingot/signal.h>
#include <ingot/sorting.h>

#include "dsl/text/convert.h"
#include "dsl/text/library_functions.h"
#include "dsl/text/options.h"

namespace ingot::text {
namespace {

using Arrays = std::vector<Array>;
using OptionalArray = const std::optional<Array>&;

/// Every sort is stable.
template <auto function>
Array sorted(const Array& x, std::int64_t axis, bool descending, bool /*stable*/) {
  return function(x, {axis, descending});
}

Arrays count_in_bins(const Array& x, const Value& bins,
                     const std::optional<std::vector<double>>& range, bool density,
                     OptionalArray weights) {
  HistogramOptions options = {.weights = weights, .density = density};
  if (range && range->size() != 2) fail<ArgumentError>("histogram: the range is a pair of numbers");
  if (range) options.range = {(*range)[0], (*range)[1]};
  const std::optional<Wide> count = to_integer(bins);
  const auto [counts, edges] = count ? histogram(x, to_int64(*count), options)
                                     : histogram(x, to_array_beside(bins, x), options);
  return {counts, edges};
}

template <auto function>
Array filter(const Array& x, const Array& kernel, const Value& mode, const Value& padding,
             const Shape& stride, const Shape& dilation, bool channels, std::int64_t groups) {
  ConvolveOptions options = {
      .stride = stride, .dilation = dilation, .channels = channels, .groups = groups};
  if (!mode.is<None>())
    options.mode = named<ConvolveMode>("the mode", mode, {"full", "same", "valid"});
  if (!padding.is<None>()) options.padding = to_widths(padding);
  return function(x, kernel, options);
}

template <auto function>
Array pool(const Array& x, const Shape& window, const std::optional<Shape>& stride,
           const Value& padding) {
  return function(x, window, {stride, to_widths(padding)});
}

}  // namespace

std::vector<Function> sorting_functions() {
  constexpr std::string_view order = "x, axis=-1, *, descending=False, stable=True";
  return {
      {"sort", order, sorted<sort>},
      {"argsort", order, sorted<argsort>},
      {"top_k", "x, k, *, axis=-1, largest=True",
       [](const Array& x, std::int64_t k, std::int64_t axis, bool largest) {
         const auto [values, indices] = top_k(x, k, {axis, largest});
         return Arrays{values, indices};
       }},
      {"median", "x, axis=None, *, keepdims=False", with_options<median, Axes, bool>},
      {"quantile", "x, q, axis=None, *, keepdims=False",
       [](const Array& x, const Operand& q, const Axes& axis, bool keepdims) {
         return quantile(x, q, {axis, keepdims});
       }},
      {"searchsorted", "x1, x2, side='left', sorter=None",
       [](const Array& x, const Operand& values, const Value& side, OptionalArray sorter) {
         return searchsorted(
             x, values, {named<Side>("searchsorted: the side", side, {"left", "right"}), sorter});
       }},
      {"isin", "x1, x2, *, invert=False",
       [](const Operand& x, const Operand& set, bool invert) { return isin(x, set, {invert}); }},
  };
}

std::vector<Function> counting_functions() {
  return {
      {"nonzero", "x", nonzero},
      {"unique_values", "x", unique_values},
      {"unique_counts", "x", as_pair<unique_counts>},
      {"unique_inverse", "x", as_pair<unique_inverse>},
      {"unique_all", "x",
       [](const Array& x) {
         const auto [values, indices, inverse, counts] = unique_all(x);
         return Arrays{values, indices, inverse, counts};
       }},
      {"bincount", "x, weights=None, minlength=0",
       with_options<bincount, std::optional<Array>, std::int64_t>},
      {"histogram", "x, bins=10, range=None, density=False, weights=None", count_in_bins},
  };
}

std::vector<Function> signal_functions() {
  constexpr std::string_view filtering =
      "x, kernel, mode=None, *, padding=None, stride=1, dilation=1, channels=False, groups=1";
  constexpr std::string_view pooling = "x, window, *, stride=None, padding=0";
  return {
      {"convolve", filtering, filter<convolve>},
      {"correlate", filtering, filter<correlate>},
      {"max_pool", pooling, pool<max_pool>},
      {"mean_pool", pooling, pool<mean_pool>},
      {"interp", "x, xp, fp, left=None, right=None",
       [](const Array& x, const Array& xp, const Array& fp, const std::optional<Scalar>& left,
          const std::optional<Scalar>& right) { return interp(x, xp, fp, {left, right}); }},
      {"interpolate", "x, positions", interpolate},
      {"resize_linear", "x, extents", resize_linear},
  };
}

}  // namespace ingot::text

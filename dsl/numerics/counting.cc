#include <ingot/counting.h>
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/gather.h>
#include <ingot/manipulation.h>
#include <ingot/reductions.h>
#include <ingot/scans.h>
#include <ingot/sorting.h>
#include <ingot/views.h>

#include <cfloat>
#include <cmath>

#include "dsl/core/history.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/positions.h"
#include "dsl/ops/primitives.h"

namespace ingot {
namespace {

using dsl::look_up;

Array run_beginnings(const Array& sorted) {
  if (sorted.size() == 0) return zeros(0, bool_, sorted.device());
  return concat({ones(1, bool_, sorted.device()), sorted(Slice{1, {}}) != sorted(Slice{0, -1})});
}

/// The runs of equal elements in a sorted array.
struct Runs {
  explicit Runs(const Array& sorted)
      : begins(run_beginnings(sorted)),
        starts(dsl::true_positions(begins)),
        values(look_up(sorted, starts)) {}

  [[nodiscard]] Array counts() const {
    return astype(diff(starts, {.append = begins.size()}), int64);
  }

  /// Whether each element is the first of its run, and where those are.
  Array begins;
  Array starts;
  Array values;
};

Array sorted_elements(const Array& x) {
  Array sorted = sort(reshape(x, -1));
  eval(sorted);
  return sorted;
}

/// `unique_values`, with at most one NaN.
Array distinct(const Array& x) {
  const Array values = unique_values(x);
  return values(Slice{0, count_nonzero(values == values).item<std::int64_t>() + 1});
}

/// Adds up the weights in `count` bins. An element whose bin is `count` is left out.
Array totals(const Array& bins, std::int64_t count, const std::optional<Array>& weights,
             DType type) {
  const bool narrow = !weights && bins.size() <= INT32_MAX;
  const Array empty = zeros(count + 1, narrow ? int32 : type, bins.device());
  const Array added = dsl::add_at(empty, reshape(bins, -1),
                                  weights ? astype(reshape(*weights, -1), type)
                                          : ones(bins.size(), empty.dtype(), bins.device()));
  return astype(added(Slice{0, count}), type);
}

void check_weights(std::string_view caller, const Array& x, const std::optional<Array>& weights) {
  dsl::check_ordered(caller, x);
  if (!weights) return;
  dsl::check_same_device(caller, dsl::node_of(x), dsl::node_of(*weights));
  if (weights->shape() != x.shape())
    fail<ShapeError>("{}: weights of shape {} do not match shape {}", caller,
                     to_string(weights->shape()), to_string(x.shape()));
}

HistogramResult count_in(const Array& x, const Array& bins, const Array& edges,
                         const HistogramOptions& options) {
  const std::int64_t count = edges.size() - 1;
  const Array inside = x >= edges(0) && x <= edges(count);
  const DType type = options.weights ? options.weights->dtype() : int64;
  const DType wide = jit::is_half(type) ? float32 : dsl::total_type(type);
  const Array counts =
      totals(select(inside, clip(bins, 0, count - 1), count), count, options.weights, wide);
  if (!options.density) return {jit::is_half(type) ? astype(counts, type) : counts, edges};
  return {counts / astype(diff(edges), float64) / sum(counts), edges};
}

}  // namespace

std::vector<Array> nonzero(const Array& x) {
  if (x.ndim() == 0)
    fail<ShapeError>("nonzero: an array of rank 0 has no positions; reshape it to (1,)");
  std::vector<Array> axes =
      dsl::coordinates(dsl::true_positions(reshape(astype(x, bool_), -1)), x.shape());
  for (Array& positions : axes) positions = astype(positions, int64);
  return axes;
}

Array unique_values(const Array& x) { return Runs(sorted_elements(x)).values; }

UniqueCountsResult unique_counts(const Array& x) {
  const Runs runs(sorted_elements(x));
  return {runs.values, runs.counts()};
}

UniqueInverseResult unique_inverse(const Array& x) {
  const UniqueAllResult all = unique_all(x);
  return {all.values, all.inverse_indices};
}

UniqueAllResult unique_all(const Array& x) {
  const Array flat = reshape(x, -1);
  const Array order = argsort(flat);
  const Array sorted = look_up(flat, order);
  eval(sorted);
  const Runs runs(sorted);
  const Array inverse = dsl::put_at(zeros_like(order), order, cumulative_sum(runs.begins) - 1);
  return {runs.values, look_up(order, runs.starts), reshape(inverse, x.shape()), runs.counts()};
}

Array union1d(const Array& x1, const Array& x2) {
  return distinct(concat({x1, x2}, {.axis = std::nullopt}));
}

Array intersect1d(const Array& x1, const Array& x2) {
  const Array values = distinct(astype(x1, result_type(x1.dtype(), x2.dtype())));
  return values(isin(values, x2));
}

Array setdiff1d(const Array& x1, const Array& x2) {
  const Array values = distinct(x1);
  return values(isin(values, x2, {.invert = true}));
}

Array setxor1d(const Array& x1, const Array& x2) {
  const Array both = sorted_elements(concat({distinct(x1), distinct(x2)}));
  const Array begins = run_beginnings(both);
  return both(begins && roll(begins, -1));
}

Array bincount(const Array& x, const BincountOptions& options) {
  if (x.ndim() != 1)
    fail<ShapeError>("bincount: shape {} is not of one axis", to_string(x.shape()));
  if (jit::kind_of(x.dtype()) > jit::Kind::integer && x.size() > 0)
    fail<TypeError>("bincount: takes integers, not {}; histogram takes floats",
                    to_string(x.dtype()));
  check_weights("bincount", x, options.weights);
  std::int64_t count = options.minlength;
  if (count < 0) fail<ArgumentError>("bincount: minlength, {}, is negative", count);
  const Array bins = astype(x.dtype() == uint64 ? minimum(x, jit::most_elements) : x, int64);
  if (x.size() > 0) {
    const std::vector<std::int64_t> ends = stack({min(bins), max(bins)}).to_vector<std::int64_t>();
    if (ends[0] < 0)
      fail<ArgumentError>("bincount: the array holds {}, and may hold nothing negative", ends[0]);
    count = std::max(count, std::min(ends[1], jit::most_elements) + 1);
  }
  jit::check_shape("bincount", Shape(count));
  return totals(bins, count, options.weights,
                options.weights ? result_type(options.weights->dtype(), float64) : int64);
}

HistogramResult histogram(const Array& x, Integer bins, const HistogramOptions& options) {
  check_weights("histogram", x, options.weights);
  if (bins < 1 || bins >= INT32_MAX)
    fail<ArgumentError>("histogram: there cannot be {} bins", std::int64_t{bins});
  const Array values = dsl::widened(astype(x, dsl::fraction_type(x.dtype())));

  auto [low, high] = options.range.value_or(std::pair(0.0, 1.0));
  if (!options.range && x.size() > 0) {
    const auto ends =
        dsl::detached(astype(stack({min(values), max(values)}), float64)).to_vector<double>();
    std::tie(low, high) = std::pair(ends[0], ends[1]);
  }
  if (!std::isfinite(high - low) || low > high)
    fail<ArgumentError>("histogram: the range from {} to {} must be finite, and ascend", low, high);
  if (low == high) std::tie(low, high) = std::pair(low - 0.5, high + 0.5);
  const Array edges =
      linspace(low, high, bins + 1, {.dtype = values.dtype(), .device = x.device()});
  const bool is_single = values.dtype() == float32;
  const double largest = std::max(std::abs(low), std::abs(high));
  const double spacing = largest * (is_single ? 0x1p-22 : 0x1p-51);
  if ((high - low) / static_cast<double>(bins) < spacing ||
      (is_single && std::max(largest, high - low) > FLT_MAX))
    fail<ArgumentError>("histogram: {} has no room for {} bins from {} to {}",
                        to_string(values.dtype()), std::int64_t{bins}, low, high);
  // The edges are rounded, so the estimate may be one bin out.
  const Array estimate =
      clip(astype((values - low) / (high - low) * std::int64_t{bins}, int32), 0, bins - 1);
  const Array found = estimate - astype(values < look_up(edges, estimate), int32) +
                      astype(values >= look_up(edges, estimate + 1), int32);
  return count_in(values, found, edges, options);
}

HistogramResult histogram(const Array& x, const Array& edges, const HistogramOptions& options) {
  check_weights("histogram", x, options.weights);
  dsl::check_same_device("histogram", dsl::node_of(x), dsl::node_of(edges));
  if (edges.ndim() != 1 || edges.size() < 2)
    fail<ShapeError>("histogram: edges of shape {} are not a list of at least two",
                     to_string(edges.shape()));
  if (options.range)
    fail<ArgumentError>("histogram: a range goes with a count of bins, not with edges");
  if (!all(edges(Slice{1, {}}) >= edges(Slice{0, -1})).item<bool>())
    fail<ArgumentError>("histogram: the edges must not decrease");
  return count_in(x, searchsorted(edges, x, {.side = Side::right}) - 1, edges, options);
}

}  // namespace ingot

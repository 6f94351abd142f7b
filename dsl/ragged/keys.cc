// Groups that keys mark out.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/gather.h>
#include <ingot/manipulation.h>
#include <ingot/reductions.h>
#include <ingot/sorting.h>

#include "dsl/ops/accumulation.h"
#include "dsl/ops/along.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/positions.h"
#include "dsl/ops/primitives.h"
#include "dsl/ragged/segments.h"

namespace ingot {
namespace {

int checked_axis(std::string_view caller, const Array& keys, const Array& values,
                 std::int64_t given) {
  const int axis = jit::checked_axis(caller, given, values.ndim());
  dsl::check_same_device(caller, dsl::node_of(keys), dsl::node_of(values));
  if (keys.shape() != Shape(values.shape()[axis]))
    fail<ShapeError>(
        "{}: keys of shape {} are not a list with one for each entry along axis {} of shape {}",
        caller, to_string(keys.shape()), axis, to_string(values.shape()));
  return axis;
}

Array run_begins(const Array& keys) {
  if (keys.size() == 0) return zeros_like(keys, bool_);
  const Array earlier = keys(Slice{0, -1});
  const Array later = keys(Slice{1, {}});
  return pad(earlier != later && (earlier == earlier || later == later), {1, 0},
             {.constant_values = true});
}

KeyedResult reduce_runs(const Array& keys, const Array& values, const GroupOptions& options) {
  const Array starts = dsl::true_positions(run_begins(keys));
  const Array offsets = pad(astype(starts, int64), {0, 1}, {.constant_values = keys.size()});
  return {dsl::look_up(keys, starts), reduce_segments(values, offsets, options)};
}

/// Integers from `least` on, each of which has a bin. That takes no sort.
KeyedResult reduce_in_bins(const Array& keys, const Array& least, std::int64_t count,
                           const Array& values, Aggregate which, int axis) {
  const DType wide = dsl::total_type(keys.dtype());
  const Array bins = astype(astype(keys, wide) - astype(least, wide), dsl::position_type(count));
  const DType counter = dsl::position_type(keys.size());
  const Array sizes =
      dsl::add_at(zeros(count, counter, keys.device()), bins, ones_like(bins, counter));
  const Array used = dsl::true_positions(sizes > 0);
  const auto along = [&](const Array& list) {
    Shape shape = values.shape();
    for (int k = 0; k < shape.size(); ++k) shape[k] = k == axis ? list.size() : 1;
    return reshape(list, shape);
  };
  const auto combine = [&](jit::Op op, const Array& terms) {
    // A bin takes its terms one by one, so a long sum in single precision would drift.
    const bool widens =
        op == jit::Op::add && terms.dtype() == float32 && dsl::node_of(terms).device().is_host();
    const DType type = widens ? float64 : terms.dtype();
    const Array empty =
        full(dsl::shape_with(terms, axis, count), dsl::identity_of(op, type), type, keys.device());
    const Array totals =
        dsl::along_positions(empty, along(bins), axis).scatter(op, astype(terms, type));
    return astype(dsl::look_up_along(totals, along(used), axis), terms.dtype());
  };
  const auto counts = [&] {
    return broadcast_to(along(dsl::look_up(sizes, used)),
                        dsl::shape_with(values, axis, used.size()));
  };
  return {astype(astype(used, wide) + astype(least, wide), keys.dtype()),
          dsl::aggregate("group_by", which, values, combine, counts)};
}

}  // namespace

KeyedResult reduce_by_key(const Array& keys, const Array& values, const GroupOptions& options) {
  checked_axis("reduce_by_key", keys, values, options.axis);
  return reduce_runs(keys, values, options);
}

Array scan_by_key(const Array& keys, const Array& values, const GroupOptions& options) {
  const int axis = checked_axis("scan_by_key", keys, values, options.axis);
  return dsl::scan_between("scan_by_key", options.op, values, run_begins(keys), axis);
}

KeyedResult group_by(const Array& keys, const Array& values, const GroupOptions& options) {
  const int axis = checked_axis("group_by", keys, values, options.axis);
  if (jit::kind_of(keys.dtype()) <= jit::Kind::integer && values.size() > 0) {
    const Array least = min(keys);
    const Array range = astype(max(keys), uint64) - astype(least, uint64);
    eval(least, range);
    if (const auto last = range.item<std::uint64_t>(); std::cmp_less(last, 2 * keys.size()))
      return reduce_in_bins(keys, least, static_cast<std::int64_t>(last) + 1, values, options.op,
                            axis);
  }
  const auto [sorted, moved] = sort_by_key(keys, values, {.axis = axis});
  eval(sorted);
  return reduce_runs(sorted, moved, options);
}

KeyedResult sort_by_key(const Array& keys, const Array& values, const SortByKeyOptions& options) {
  if (keys.ndim() > 1 && keys.shape() == values.shape()) {
    const int axis = jit::checked_axis("sort_by_key", options.axis, values.ndim());
    const Array order = argsort(keys, {axis, options.descending});
    return {dsl::look_up_along(keys, order, axis), dsl::look_up_along(values, order, axis)};
  }
  const int axis = checked_axis("sort_by_key", keys, values, options.axis);
  const Array order = argsort(keys, {.descending = options.descending});
  return {dsl::look_up(keys, order), take(values, order, {axis, IndexMode::clip})};
}

}  // namespace ingot

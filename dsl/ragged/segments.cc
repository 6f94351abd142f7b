#include "dsl/ragged/segments.h"

#include <ingot/control.h>
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/index.h>
#include <ingot/manipulation.h>
#include <ingot/reductions.h>
#include <ingot/sorting.h>

#include <algorithm>
#include <bit>

#include "dsl/ops/accumulation.h"
#include "dsl/ops/along.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/known.h"
#include "dsl/ops/positions.h"
#include "dsl/ops/primitives.h"

namespace ingot {
namespace dsl {
namespace {

using jit::Op;

/// A few times the usual length, so that few segments are cut.
std::int64_t block_for(std::int64_t count, std::int64_t extent) {
  const auto usual = static_cast<std::uint64_t>(extent / std::max<std::int64_t>(count, 1));
  return static_cast<std::int64_t>(std::bit_ceil(std::clamp<std::uint64_t>(4 * usual, 256, 4096)));
}

/// Calls `combine` with what kernels can reduce.
Array in_parts(Op op, const Array& x, const std::function<Array(Op, const Array&)>& combine) {
  if (jit::is_complex(x.dtype())) return make_complex(combine(op, real(x)), combine(op, imag(x)));
  if (x.dtype() == bool_) op = op == Op::add || op == Op::maximum ? Op::maximum : Op::minimum;
  return astype(combine(op, widened(x)), x.dtype());
}

/// Blocks are scanned side by side, and then the totals of the blocks are.
Array restarting_scan(Op op, const Array& x, const Array& begins) {
  // Not a power of two, so that the blocks do not share sets of the cache.
  constexpr std::int64_t block = 1000;
  using Pair = std::pair<Array, Array>;
  const auto in_order = [op](const Array& terms, const Array& restarts) {
    const auto step = [op](const Array& total, const Pair& item) {
      const Array next = select(item.second, item.first, combined(op, total, item.first));
      return Pair(next, next);
    };
    const Array start = asarray(identity_of(op, terms.dtype()), terms.dtype(), terms.device());
    return ingot::scan(step, start, Pair(terms, restarts)).second;
  };
  if (x.size() <= 16 * block) return in_order(x, begins);
  const PadWidths filling = {0, jit::ceil_divide(x.size(), block) * block - x.size()};
  const Array restarts = reshape(pad(begins, filling), {-1, block});
  const Array local = vmap(in_order)(reshape(pad(x, filling), {-1, block}), restarts);
  const Array has_restarted = scan(Op::maximum, restarts, 1);
  const Array totals = restarting_scan(op, local(Slice{}, -1), has_restarted(Slice{}, -1));
  const Array before = expand_dims(roll(totals, 1), 1);
  return ravel(select(has_restarted, local, combined(op, before, local)))(Slice{0, x.size()});
}

}  // namespace

Array Segments::starts() const { return offsets(Slice{0, -1}); }
Array Segments::ends() const { return offsets(Slice{1, {}}); }

Segments Segments::of(const Array& offsets, std::int64_t extent) {
  const std::int64_t block = block_for(offsets.size() - 1, extent);
  const DType type = position_type(std::max(extent + 2 * block, offsets.size()));
  Segments segments = {
      itemsize(offsets.dtype()) < itemsize(type) || !jit::is_signed(offsets.dtype())
          ? astype(offsets, type)
          : offsets,
      zeros(0, type, offsets.device())};
  if (segments.count() == 0 || extent <= block ||
      (has_values(offsets) && !any(segments.ends() - segments.starts() > block).item<bool>()))
    return segments;
  const Array firsts = arange(0, extent, block, type, offsets.device());
  const Array after = searchsorted(segments.offsets, firsts, {.side = Side::right});
  segments.owners = astype(clip(after - 1, 0, segments.count() - 1), type);
  return segments;
}

Segments Segments::checked(std::string_view caller, std::string_view name, const Array& offsets,
                           std::int64_t extent) {
  if (!jit::is_integer(offsets.dtype()))
    fail<TypeError>("{}: the {} must be integers, not {}", caller, name,
                    to_string(offsets.dtype()));
  if (offsets.ndim() != 1 || offsets.size() == 0)
    fail<ShapeError>("{}: the {} must be a list of at least one, not of shape {}", caller, name,
                     to_string(offsets.shape()));
  const Array wide = astype(offsets, int64);
  const Array is_bad = wide < pad(wide(Slice{0, -1}), {1, 0}) || wide > extent;
  if (!has_values(offsets))
    return of(checked_index(select(is_bad, extent + 1, wide), extent + 1, 0, jit::Indexer::offsets),
              extent);
  if (any(is_bad).item<bool>()) {
    const auto place = argmax(is_bad).item<std::int64_t>();
    fail<ArgumentError>("{}: the {} must run from 0 to {} without decreasing, but number {} is {}",
                        caller, name, extent, place, wide(place).item<std::int64_t>());
  }
  return of(offsets, extent);
}

Array Segments::reduce(Op op, const Array& x, int axis) const {
  const auto along = [&](const Array& list) {
    Shape shape = x.shape();
    std::ranges::fill(shape, 1);
    shape[axis] = list.size();
    return reshape(list, shape);
  };
  const std::int64_t block = block_for(count(), x.shape()[axis]);
  return in_parts(op, x, [&](Op own, const Array& terms) {
    if (owners.size() == 0) return segment(own, terms, along(starts()), along(ends()), axis);
    const Array cuts = minimum(ends(), (starts() + (2 * block - 1)) & -block);
    const Array heads = segment(own, terms, along(starts()), along(cuts), axis);
    const Array homes = clip(owners, 0, count() - 1);
    const Array firsts = arange(owners.size(), offsets.dtype(), x.device()) * block;
    const Array lasts = select(look_up(starts(), homes) + block <= firsts,
                               minimum(look_up(ends(), homes), firsts + block), firsts);
    return along_positions(heads, along(homes), axis)
        .scatter(own, segment(own, terms, along(firsts), along(lasts), axis));
  });
}

Array aggregate(std::string_view caller, Aggregate which, const Array& x,
                const std::function<Array(Op, const Array&)>& combine,
                const std::function<Array()>& counts) {
  if (which >= Aggregate::prod && which <= Aggregate::max) check_ordered(caller, x);
  switch (which) {
    case Aggregate::sum: return in_parts(Op::add, astype(x, total_type(x.dtype())), combine);
    case Aggregate::prod: return in_parts(Op::multiply, astype(x, total_type(x.dtype())), combine);
    case Aggregate::min: return in_parts(Op::minimum, x, combine);
    case Aggregate::max: return in_parts(Op::maximum, x, combine);
    case Aggregate::any: return combine(Op::maximum, astype(x, bool_));
    case Aggregate::all: return combine(Op::minimum, astype(x, bool_));
    case Aggregate::count: return astype(counts(), int64);
    case Aggregate::mean: break;
  }
  const DType type = fraction_type(x.dtype());
  const Array totals = in_parts(Op::add, widened(astype(x, type)), combine);
  return astype(totals / astype(counts(), jit::part_type(totals.dtype())), type);
}

Array scan_between(std::string_view caller, Aggregate which, const Array& x, const Array& begins,
                   int axis) {
  const Array rows = moveaxis(x, axis, -1);
  const Array steps = arange(begins.size(), int64, x.device());
  const Array restarts = ravel(broadcast_to(begins || steps == 0, rows.shape()));
  const auto combine = [&](Op op, const Array& terms) {
    return terms.size() == 0 ? terms
                             : reshape(restarting_scan(op, ravel(terms), restarts), rows.shape());
  };
  const auto counts = [&] {
    return broadcast_to(steps + 1 - scan(Op::maximum, select(begins, steps, 0), 0), rows.shape());
  };
  return moveaxis(aggregate(caller, which, rows, combine, counts), -1, axis);
}

}  // namespace dsl

Array reduce_segments(const Array& x, const Array& offsets, const GroupOptions& options) {
  constexpr std::string_view caller = "reduce_segments";
  const int axis = jit::checked_axis(caller, options.axis, x.ndim());
  dsl::check_same_device(caller, dsl::node_of(x), dsl::node_of(offsets));
  const auto segments = dsl::Segments::checked(caller, "offsets", offsets, x.shape()[axis]);
  const auto counts = [&] {
    return broadcast_to(
        dsl::with_trailing_axes(segments.ends() - segments.starts(), x.ndim() - 1 - axis),
        dsl::shape_with(x, axis, segments.count()));
  };
  return dsl::aggregate(
      caller, options.op, x,
      [&](jit::Op op, const Array& terms) { return segments.reduce(op, terms, axis); }, counts);
}

Array scan_segments(const Array& x, const Array& offsets, const GroupOptions& options) {
  constexpr std::string_view caller = "scan_segments";
  const int axis = jit::checked_axis(caller, options.axis, x.ndim());
  dsl::check_same_device(caller, dsl::node_of(x), dsl::node_of(offsets));
  const std::int64_t extent = x.shape()[axis];
  const Array places = dsl::Segments::checked(caller, "offsets", offsets, extent).offsets;
  const Array begins = dsl::put_at(zeros(extent + 1, bool_, x.device()), clip(places, 0, extent),
                                   ones_like(places, bool_));
  return dsl::scan_between(caller, options.op, x, begins(Slice{0, extent}), axis);
}

}  // namespace ingot

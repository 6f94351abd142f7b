#include "dsl/numerics/windows.h"

#include <ingot/manipulation.h>
#include <ingot/signal.h>

#include <ingot/creation.h>
#include "dsl/ops/accumulation.h"
#include "dsl/ops/along.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/primitives.h"

namespace ingot {
namespace dsl {
namespace {

using jit::Op;

/// How many windows of one round make a window of the next.
constexpr std::int64_t radix = 4;
constexpr std::int64_t most_in_one_round = 7;
/// Up to this size, a few rounds in the cache cost less than two scans.
constexpr std::int64_t most_in_rounds = 256;

/// A window is a few shorter ones. Those of an extreme may overlap, and a sum takes what is left
/// over from shorter ones still.
Array in_rounds(Op op, const Array& x, int axis, std::int64_t size) {
  const std::int64_t count = x.shape()[axis] - size + 1;
  std::optional<Array> total;
  const auto take = [&](const Array& windows, std::int64_t start) {
    const Array part = slice_along(windows, axis, start, count);
    total = total ? combined(op, *total, part) : part;
  };
  const std::int64_t part = size <= most_in_one_round ? 1
                            : op == Op::add           ? size / radix
                                                      : jit::ceil_divide(size, radix);
  const Array shorter = part == 1 ? x : in_rounds(op, x, axis, part);
  std::int64_t done = 0;
  for (; done + part <= size; done += part) take(shorter, done);
  if (op != Op::add && done < size) take(shorter, size - part);
  for (; op == Op::add && done < size; ++done) take(x, done);
  return *total;
}

/// Van Herk's way. In blocks of the window's size, a window is the end of one block and the start
/// of the next.
Array by_scans(Op op, const Array& x, int axis, std::int64_t size) {
  const std::int64_t extent = x.shape()[axis];
  const std::int64_t count = extent - size + 1;
  std::vector<PadWidths::Pair> filling(x.ndim(), {0, 0});
  filling[axis].second = jit::ceil_divide(extent, size) * size - extent;
  const Array whole = pad(x, filling);
  Shape shape;
  for (int k = 0; k < x.ndim(); ++k) {
    shape.push_back(k == axis ? whole.shape()[k] / size : x.shape()[k]);
    if (k == axis) shape.push_back(size);
  }
  const Array blocks = reshape(whole, shape);
  const Array rests = flip(scan(op, flip(blocks, {axis + 1}), axis + 1), {axis + 1});
  const Array within = with_trailing_axes(arange(size, int32, x.device()), x.ndim() - 1 - axis);
  // A window that is a whole block has all of it in the first part.
  const Array starts =
      select(within == size - 1, asarray(identity_of(op, x.dtype()), x.dtype(), x.device()),
             scan(op, blocks, axis + 1));
  return combined(op, slice_along(reshape(rests, whole.shape()), axis, 0, count),
                  slice_along(reshape(starts, whole.shape()), axis, size - 1, count));
}

Array moving(std::string_view caller, Op op, const Array& x, std::int64_t size,
             std::int64_t given) {
  const int axis = jit::checked_axis(caller, given, x.ndim());
  if (size < 1 || size > x.shape()[axis])
    fail<ShapeError>("{}: a window of {} does not fit along axis {} of shape {}", caller, size,
                     axis, to_string(x.shape()));
  if (op != Op::add) check_ordered(caller, x);
  if (!jit::is_complex(x.dtype()))
    return as_value(astype(over_windows(op, widened(x), axis, size), x.dtype()));
  return make_complex(over_windows(op, real(x), axis, size), over_windows(op, imag(x), axis, size));
}

}  // namespace

Array over_windows(Op op, const Array& x, int axis, std::int64_t size) {
  if (x.size() == 0) return slice_along(x, axis, 0, x.shape()[axis] - size + 1);
  return size <= most_in_rounds ? in_rounds(op, x, axis, size) : by_scans(op, x, axis, size);
}

}  // namespace dsl

Array moving_sum(const Array& x, Integer window, Integer axis) {
  return dsl::moving("moving_sum", jit::Op::add, astype(x, dsl::total_type(x.dtype())), window,
                     axis);
}

Array moving_mean(const Array& x, Integer window, Integer axis) {
  const DType type = dsl::fraction_type(x.dtype());
  const Array totals =
      dsl::moving("moving_mean", jit::Op::add, dsl::widened(astype(x, type)), window, axis);
  return astype(totals / std::int64_t{window}, type);
}

Array moving_min(const Array& x, Integer window, Integer axis) {
  return dsl::moving("moving_min", jit::Op::minimum, x, window, axis);
}

Array moving_max(const Array& x, Integer window, Integer axis) {
  return dsl::moving("moving_max", jit::Op::maximum, x, window, axis);
}

}  // namespace ingot

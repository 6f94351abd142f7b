// `tile` and `repeat`: a broadcast along new axes, then a reshape that merges them with the old.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/index.h>
#include <ingot/manipulation.h>

#include <algorithm>

#include "dsl/ops/positions.h"
#include "dsl/ops/primitives.h"
#include "dsl/ops/view.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot {
namespace {

void check_count(std::string_view caller, std::int64_t count) {
  if (count < 0) fail<ArgumentError>("{}: the count {} is negative", caller, count);
}

/// For each of `total` places, which of the runs of these lengths it is in.
Array run_numbers(const Array& lengths, std::int64_t total) {
  const Array ending_here = dsl::add_at(zeros(total + 1, int64, lengths.device()),
                                        dsl::scan(jit::Op::add, lengths, 0), ones_like(lengths));
  return dsl::scan(jit::Op::add, ending_here(Slice{0, total}), 0);
}

}  // namespace

Array tile(const Array& x, const Shape& repetitions) {
  const Shape own = x.shape();
  const int rank = std::max(own.size(), repetitions.size());
  dsl::View view(x);
  Shape shape;
  for (int from_end = rank; from_end > 0; --from_end) {
    const int axis = own.size() - from_end;
    const int entry = repetitions.size() - from_end;
    const std::int64_t extent = axis < 0 ? 1 : own[axis];
    const std::int64_t count = entry < 0 ? 1 : repetitions[entry];
    check_count("tile", count);
    if (count != 1) view.repeat_axis(count);
    if (extent != 1) view.keep_axis(axis);
    jit::check_shape("tile", view.shape());
    shape.push_back(count * extent);
  }
  return dsl::as_value(shape == own ? x : reshape(view.build(), shape));
}

Array repeat(const Array& x, Integer repeats, const RepeatOptions& options) {
  if (!options.axis) return repeat(reshape(x, x.size()), repeats, {.axis = 0});
  const int axis = jit::checked_axis("repeat", *options.axis, x.ndim());
  check_count("repeat", repeats);
  if (repeats == 1) return dsl::as_value(x);
  Shape shape = x.shape();
  dsl::View view(x);
  for (int k = 0; k < x.ndim(); ++k) {
    if (shape[k] != 1) view.keep_axis(k);
    if (k == axis) view.repeat_axis(repeats);
  }
  jit::check_shape("repeat", view.shape());
  shape[axis] *= repeats;
  return dsl::as_value(reshape(view.build(), shape));
}

Array repeat(const Array& x, const Array& repeats, const RepeatOptions& options) {
  if (!options.axis) return repeat(reshape(x, x.size()), repeats, {.axis = 0});
  const int axis = jit::checked_axis("repeat", *options.axis, x.ndim());
  dsl::check_same_device("repeat", dsl::node_of(x), dsl::node_of(repeats));
  if (!jit::is_integer(repeats.dtype())) {
    fail<TypeError>("repeat: the counts must be integers, not {}", to_string(repeats.dtype()));
  }
  if (repeats.ndim() > 1 || (repeats.size() != 1 && repeats.size() != x.shape()[axis])) {
    fail<ShapeError>("repeat: counts of shape {} do not fit axis {} of shape {}",
                     to_string(repeats.shape()), axis, to_string(x.shape()));
  }
  const Array lengths = astype(repeats, int64);
  std::int64_t total = 0;
  for (const std::int64_t count : lengths.to_vector<std::int64_t>()) {
    check_count("repeat", count);
    if (count > jit::most_elements - total) {
      fail<ShapeError>("repeat: the counts add up to more than the limit of 2^58 elements");
    }
    total += count;
  }
  if (repeats.size() == 1 || total == 0) return repeat(x, total, options);

  dsl::View view(x);
  Shape along_axis;
  for (int k = 0; k < x.ndim(); ++k) {
    k == axis ? view.repeat_axis(total) : view.keep_axis(k);
    along_axis.push_back(k == axis ? total : 1);
  }
  view.index_with(axis, reshape(run_numbers(lengths, total), along_axis));
  return view.build();
}

}  // namespace ingot

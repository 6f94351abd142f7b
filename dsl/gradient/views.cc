// The transpose of a view, as sums and pads that fuse. Only long overlapping windows need a
// scatter.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/reductions.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/gradient/rules.h"
#include "dsl/ops/along.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/matrices.h"
#include "dsl/ops/primitives.h"
#include "runtime/support/footprint.h"

namespace ingot::dsl {
namespace {

/// Each position in a window is a copy of the kernel's code.
constexpr std::int64_t longest_added_window = 12;

/// An axis of the view that steps along an axis of the source.
struct Run {
  int axis;
  std::int64_t extent;
  std::int64_t step;
};

/// `x` with its axes from `axis` to `axis + count` replaced by one of this extent.
Shape merged(const Array& x, int axis, int count, std::int64_t extent) {
  const jit::Extents shape = node_of(x).shape();
  return joined(joined(shape.first(axis), extent), shape.subspan(axis + count));
}

/// Puts the elements of an axis at `start`, `start + step` and so on, among zeros.
Array spaced_out(Array x, int axis, std::int64_t start, std::int64_t step, std::int64_t extent) {
  const std::int64_t count = x.shape()[axis];
  if (step < 0) return spaced_out(flip(x, {axis}), axis, start + (count - 1) * step, -step, extent);
  const auto gap = [&](int along, std::int64_t width) {
    return zeros(shape_with(x, along, width), x.dtype(), x.device());
  };
  if (step > 1) {
    x = expand_dims(x, axis + 1);
    x = reshape(join(std::array{x, gap(axis + 1, step - 1)}, axis + 1),
                merged(x, axis, 2, count * step));
    x = slice_along(x, axis, 0, std::min(count * step, extent - start));
  }
  return join(std::array{gap(axis, start), x, gap(axis, extent - start - x.shape()[axis])}, axis);
}

Array scattered(const Array& x, int axis, std::span<const Run> runs, std::int64_t start,
                std::int64_t extent) {
  const Array empty =
      zeros(merged(x, axis, static_cast<int>(runs.size()), extent), x.dtype(), x.device());
  Array positions = asarray(start, int64, x.device());
  View view(empty);
  for (int k = 0; k < axis; ++k) view.keep_axis(k);
  for (const Run& run : runs) {
    view.repeat_axis(run.extent);
    positions = positions + with_trailing_axes(arange(run.extent, int64, x.device()) * run.step,
                                               x.ndim() - view.shape().size());
  }
  for (int k = axis + 1; k < empty.ndim(); ++k) view.keep_axis(k);
  view.index_with(axis, positions);
  return view.scatter(jit::Op::add, x);
}

/// The runs are the axes of `x` from `axis` on, the longest first. They become one axis of the
/// source.
Array gathered_runs(const Array& x, int axis, std::span<const Run> runs, std::int64_t start,
                    std::int64_t extent) {
  if (runs.empty()) return spaced_out(expand_dims(x, axis), axis, start, 1, extent);
  if (runs.size() == 1) return spaced_out(x, axis, start, runs[0].step, extent);
  const Run& last = runs.back();
  // Windows that just touch are a reshape.
  for (const int inner : {1, 0}) {
    if (runs.size() != 2 || runs[1 - inner].step != runs[inner].step * runs[inner].extent) continue;
    const Array joint = reshape(inner == 1 ? x : moveaxis(x, axis, axis + 1),
                                merged(x, axis, 2, runs[0].extent * runs[1].extent));
    return spaced_out(joint, axis, start, runs[inner].step, extent);
  }
  if (runs.size() > 2 || last.extent > longest_added_window)
    return scattered(x, axis, runs, start, extent);
  Array total;
  for (std::int64_t k = 0; k < last.extent; ++k) {
    const Array term = spaced_out(squeeze(slice_along(x, axis + 1, k, 1), axis + 1), axis,
                                  start + k * last.step, runs[0].step, extent);
    total = k == 0 ? term : total + term;
  }
  return total;
}

bool covers(std::vector<Run> runs, std::int64_t extent) {
  std::ranges::sort(runs, {}, [](const Run& run) { return std::abs(run.step); });
  std::int64_t reach = 1;
  for (const Run& run : runs) {
    if (std::abs(run.step) > reach) return false;
    reach += std::abs(run.step) * (run.extent - 1);
  }
  return reach == extent;
}

}  // namespace

MaybeChange add_into_view(const Change& total, const Change& cotangent,
                          const jit::ViewAttributes& view) {
  constexpr std::int64_t least_ratio = 16;
  constexpr std::int64_t least_size = 1024;
  const Array& part = cotangent.value;
  const bool accumulates =
      part.dtype() == total.value.dtype() && (part.dtype() == float32 || part.dtype() == float64);
  if (!accumulates || total.value.size() < std::max(least_ratio * part.size(), least_size) ||
      !runtime::has_distinct_elements(part.shape(),
                                      view.strides_on(jit::row_major_strides(total.value.shape()))))
    return std::nullopt;
  Change sum = {scatter(jit::Op::add, total.value, part, {}, view)};
  if (!total.mask) return sum;
  const Array present = cotangent.mask
                            ? *cotangent.mask || gather(*total.mask, {}, part.shape(), view)
                            : ones_like(part, bool_);
  sum.mask = scatter(jit::Op::positive, *total.mask, present, {}, view);
  return sum;
}

Change undo_view(const Change& cotangent, const Shape& shape, const jit::ViewAttributes& view) {
  const Shape own = cotangent.value.shape();
  std::vector<std::vector<Run>> runs(shape.size());
  Shape repeats;
  for (int k = 0; k < own.size(); ++k) {
    if (own[k] == 1 || view.steps[k] == 0) {
      repeats.push_back(k);
    } else {
      runs[view.axes[k]].push_back({k - repeats.size(), own[k], view.steps[k]});
    }
  }
  Shape order;
  bool drops = false;
  for (int axis = 0; axis < shape.size(); ++axis) {
    std::ranges::stable_sort(runs[axis], std::greater<>(), &Run::extent);
    for (const Run& run : runs[axis]) order.push_back(run.axis);
    drops |= !covers(runs[axis], shape[axis]);
  }
  const auto undo = [&](Array x) {
    if (jit::element_count(extents_along(x, repeats)) > 1)
      x = sum(x, {.axis = repeats, .keepdims = true});
    if (!repeats.empty()) x = squeeze(x, repeats);
    if (!std::ranges::is_sorted(order)) x = permute_dims(x, order);
    for (int axis = 0; axis < shape.size(); ++axis)
      x = gathered_runs(x, axis, runs[axis], view.starts[axis], shape[axis]);
    return x;
  };
  return through(cotangent, undo, drops);
}

}  // namespace ingot::dsl

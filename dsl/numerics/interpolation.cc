#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/signal.h>
#include <ingot/sorting.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/ops/accumulation.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/matrices.h"
#include "dsl/ops/positions.h"
#include "dsl/ops/view.h"

namespace ingot {
namespace {

/// The two elements of an axis that a position lies between.
struct Bracket {
  Array low;
  Array high;
  /// How far it is from `low` to `high`.
  Array weight;
};

/// A weight of 0 leaves no trace of an infinite neighbour.
Array blend(const Array& low, const Array& high, const Array& weight) {
  const Array step = high - low;
  return select(isfinite(step), low + step * weight,
                select(weight == 0, low, low * (1 - weight) + high * weight));
}

/// Blends along the axes from `corner.size()` on, at that corner of the earlier ones.
Array blend_from(const Array& x, const std::vector<Bracket>& axes, const Shape& shape,
                 std::vector<Array> corner) {
  if (corner.size() < axes.size()) {
    const Bracket& next = axes[corner.size()];
    corner.push_back(next.low);
    const Array low = blend_from(x, axes, shape, corner);
    corner.back() = next.high;
    return blend(low, blend_from(x, axes, shape, corner), next.weight);
  }
  const int first = x.ndim() - static_cast<int>(axes.size());
  dsl::View view(x);
  for (int axis = 0; axis < first; ++axis) view.keep_axis(axis);
  for (const std::int64_t extent : shape) view.repeat_axis(extent);
  for (int axis = first; const Array& position : corner) view.index_with(axis++, position);
  return view.build();
}

Shape sampled_extents(std::string_view caller, const Array& x, std::int64_t count) {
  constexpr int most_axes = 6;
  if (count < 1 || count > std::min(x.ndim(), most_axes) ||
      jit::element_count(dsl::node_of(x).shape().last(count)) == 0)
    fail<ShapeError>(
        "{}: shape {} does not end in {} axes to interpolate along; there may be 1 to {}, none "
        "empty",
        caller, to_string(x.shape()), count, most_axes);
  return dsl::node_of(x).shape().last(count);
}

Array sample(const Array& x, const std::vector<Bracket>& axes) {
  std::vector<Shape> shapes(axes.size());
  std::ranges::transform(axes, shapes.begin(),
                         [](const Bracket& each) { return each.low.shape(); });
  return blend_from(x, axes, broadcast_shapes(shapes), {});
}

/// The type of what lies between elements: a fraction of an 8-bit pixel needs no double.
DType blended_type(DType type) {
  return itemsize(type) <= 2 && !jit::is_half(type) ? float32 : dsl::fraction_type(type);
}

}  // namespace

Array interp(const Array& x, const Array& xp, const Array& fp, const InterpOptions& options) {
  if (xp.ndim() != 1 || xp.shape() != fp.shape() || xp.size() == 0)
    fail<ShapeError>(
        "interp: points of shapes {} and {} are not two lists of one length, at least 1",
        to_string(xp.shape()), to_string(fp.shape()));
  dsl::check_ordered("interp", x);
  dsl::check_ordered("interp", xp);
  const DType type =
      dsl::fraction_type(result_type(result_type(x.dtype(), xp.dtype()), fp.dtype()));
  const Array values = dsl::widened(astype(fp, type));
  const Array knots = astype(xp, jit::part_type(values.dtype()));
  const Array at = astype(x, knots.dtype());
  const Array after = searchsorted(knots, at, {.side = Side::right});
  const Array low = maximum(after - 1, 0);
  const Array high = minimum(after, xp.size() - 1);
  const Array start = dsl::look_up(knots, low);
  const Array weight = select(low == high, select(isnan(at), at, 0),
                              (at - start) / (dsl::look_up(knots, high) - start));
  Array result = sample(values, {{low, high, weight}});
  if (options.left) result = select(at < knots(0), *options.left, result);
  if (options.right) result = select(at > knots(-1), *options.right, result);
  return astype(result, type);
}

Array interpolate(const Array& x, const std::vector<Array>& positions) {
  const Shape extents = sampled_extents("interpolate", x, std::ssize(positions));
  const DType type = blended_type(x.dtype());
  const Array values = dsl::widened(astype(x, type));
  std::vector<Bracket> axes;
  for (const Array& given : positions) {
    dsl::check_ordered("interpolate", given);
    const std::int64_t last = extents[std::ssize(axes)] - 1;
    const Array position =
        dsl::widened(astype(given, result_type(given.dtype(), jit::part_type(type))));
    const Array inside = select(position < 0, 0, select(position > last, last, position));
    const Array low = minimum(astype(inside, dsl::position_type(last + 1)), last);
    axes.push_back({low, minimum(low + 1, last),
                    astype(inside - floor(inside), jit::part_type(values.dtype()))});
  }
  return astype(sample(values, axes), type);
}

Array resize_linear(const Array& x, const Shape& extents) {
  const Shape old = sampled_extents("resize_linear", x, extents.size());
  jit::check_shape("resize_linear", extents);
  const DType type = blended_type(x.dtype());
  const Array values = dsl::widened(astype(x, type));
  const DType real = jit::part_type(values.dtype());
  std::vector<Bracket> axes;
  for (int k = 0; k < extents.size(); ++k) {
    // Element i is at ((2 i + 1) old - new) / (2 new), which integers hold exactly.
    const std::int64_t unit = 2 * std::max<std::int64_t>(extents[k], 1);
    if (static_cast<double>(unit) * static_cast<double>(old[k]) >= 0x1p62)
      fail<ShapeError>("resize_linear: the extents {} are too large", to_string(extents));
    const DType whole = dsl::position_type(unit * old[k] + 1);
    const Array steps =
        dsl::with_trailing_axes(arange(extents[k], whole, x.device()), extents.size() - 1 - k);
    const Array place = clip((2 * steps + 1) * old[k] - extents[k], 0, (old[k] - 1) * unit);
    const Array low = floor_divide(place, unit);
    axes.push_back({low, minimum(low + 1, old[k] - 1), astype(place - low * unit, real) / unit});
  }
  return astype(sample(values, axes), type);
}

}  // namespace ingot

// Images at fractional positions.
#include <ingot/creation.h>
#include <ingot/gather.h>
#include <ingot/grids.h>
#include <ingot/linalg.h>
#include <ingot/manipulation.h>
#include <ingot/reductions.h>

#include <cmath>
#include <numbers>

#include "dsl/core/history.h"
#include "dsl/filters/pixels.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/along.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/matrices.h"
#include "dsl/ops/positions.h"
#include "runtime/graph/trace.h"

namespace ingot::ndimage {
namespace {

/// One of the elements along an axis that a position takes.
struct Tap {
  Array index;
  std::optional<Array> weight = {};
  /// Where it is false, the element is the border's constant.
  std::optional<Array> is_inside = {};
  /// Where neighbours are packed into one word: the element's first bit.
  int shift = 0;
};

void check_order(std::string_view caller, std::int64_t order) {
  if (order != 0 && order != 1 && order != 3)
    fail<ArgumentError>("{}: the order must be 0, 1 or 3, not {}", caller, order);
}

bool repeats(Border mode) { return mode != Border::nearest && mode != Border::constant; }

/// The position that means the same, within one element of the axis, or `margin` if the border does
/// not repeat.
Array folded(const Array& at, std::int64_t extent, Border mode, std::int64_t margin) {
  const auto size = static_cast<double>(extent);
  const auto within = [](const Array& t, double period) { return t - floor(t / period) * period; };
  const auto there_and_back = [&](const Array& t, double length) {
    const Array once = within(t, 2 * length);
    return select(once > length, 2 * length - once, once);
  };
  switch (mode) {
    case Border::wrap: return within(at, size);
    case Border::reflect: return there_and_back(at + 0.5, size) - 0.5;
    case Border::mirror: return extent == 1 ? at * 0 : there_and_back(at, size - 1);
    default: return clip(at, -margin, extent - 1 + margin);
  }
}

/// The spline through the elements has coefficients that an endless filter gives. Its weights fall
/// by a constant factor, so it is cut where they no longer count.
std::vector<double> spline_filter(DType type) {
  const int radius = type == float32 ? 13 : 28;
  std::vector<double> weights;
  for (int k = -radius; k <= radius; ++k)
    weights.push_back(std::numbers::sqrt3 * std::pow(std::numbers::sqrt3 - 2, std::abs(k)));
  return weights;
}

/// `at` is folded. A cubic's indices are into coefficients with a margin on each side.
std::vector<Tap> taps_at(const Array& at, std::int64_t extent, const SampleOptions& options,
                         std::int64_t margin) {
  const Array below = floor(options.order == 0 ? at + 0.5 : at);
  const Array first = astype(below, dsl::position_type(extent + 2 * margin + 4));
  const Array t = at - below;
  const auto tap = [&](int step, const std::optional<Array>& weight) -> Tap {
    const Array index = first + step;
    if (options.order == 3) return {clip(index + margin, 0, extent + 2 * margin - 1), weight};
    const Array wrapped = options.mode == Border::wrap ? select(index >= extent, 0, index) : index;
    const Array inside = clip(wrapped, 0, extent - 1);
    return {inside, weight,
            options.mode == Border::constant ? std::optional(inside == index) : std::nullopt};
  };
  if (options.order == 0) return {tap(0, {})};
  if (options.order == 1) return {tap(0, 1 - t), tap(1, t)};
  const auto near = [](const Array& d) { return d * d * (0.5 * d - 1) + 2.0 / 3; };
  const auto far = [](const Array& d) { return d * d * d / 6; };
  return {tap(-1, far(1 - t)), tap(0, near(t)), tap(1, near(1 - t)), tap(2, far(t))};
}

class Sampler {
 public:
  Sampler(std::string_view caller, const Array& x, const std::vector<Array>& coordinates,
          const SampleOptions& options)
      : type_(x.dtype()),
        channels_(x.ndim() - static_cast<int>(coordinates.size())),
        cval_(options.cval) {
    check_order(caller, options.order);
    if (coordinates.empty() || coordinates.size() > 4 || channels_ < 0 || x.size() == 0)
      fail<ShapeError>(
          "{}: shape {} does not start with {} axes to sample along; there may be 1 to 4, and no "
          "axis empty",
          caller, to_string(x.shape()), coordinates.size());
    const Array floats = as_floats(caller, x);
    values_ = options.order == 3 ? floats : x;
    for (const Array& given : coordinates) shape_ = broadcast_shapes({shape_, given.shape()});
    const bool packs = options.order == 1 && is_worth_packing(x, options);
    if (packs) values_ = bitcast(x, jit::integer_type(jit::bytes_of(type_), false));
    const std::vector<double> filter = spline_filter(floats.dtype());
    const std::int64_t radius = std::ssize(filter) / 2;
    const std::int64_t margin = options.order != 3 ? 1 : repeats(options.mode) ? 3 : radius + 3;
    for (int axis = 0; const Array& given : coordinates) {
      dsl::check_ordered(caller, given);
      const std::int64_t extent = x.shape()[axis];
      const Array at = astype(given, result_type(given.dtype(), floats.dtype()));
      const Array inside = folded(at, extent, options.mode, margin);
      axes_.push_back(packs ? pack_along(axis, inside, options.mode)
                            : taps_at(inside, extent, options, margin));
      if (options.order == 3) {
        values_ = weighted(
            extended(values_, axis, radius + margin, radius + margin, {options.mode, cval_}), axis,
            filter);
      }
      ++axis;
    }
    if (packs) eval(values_);
  }

  /// Blends along the axes from `corner.size()` on, at that corner of the earlier ones.
  [[nodiscard]] Array blend(std::vector<Array> corner = {}, int shift = 0) const {
    if (corner.size() == axes_.size()) {
      Array found = elements_at(corner);
      if (axes_[0].size() != 2) return found;
      const DType word = jit::integer_type(jit::bytes_of(type_), false);
      return as_floats(
          {}, found.dtype() == type_ ? found : bitcast(astype(found >> shift, word), type_));
    }
    const std::vector<Tap>& taps = axes_[corner.size()];
    corner.emplace_back();
    Array total;
    for (const Tap& tap : taps) {
      corner.back() = tap.index;
      Array term = blend(corner, shift + tap.shift);
      if (tap.is_inside)
        term = select(spread(*tap.is_inside), term, asarray(cval_, term.dtype(), term.device()));
      if (tap.weight) term = term * spread(astype(*tap.weight, term.dtype()));
      total = &tap == taps.data() ? term : total + term;
    }
    return total;
  }

 private:
  /// A gather costs as much as many instructions. So where there are many positions, each word of a
  /// copy takes all the elements around one. That has no derivative, and is stored at once.
  [[nodiscard]] bool is_worth_packing(const Array& x, const SampleOptions& options) const {
    const int count = x.ndim() - channels_;
    return runtime::Trace::current() == nullptr && !dsl::History::follows(x) && type_ != bool_ &&
           jit::bytes_of(type_) << count <= 8 && (options.mode != Border::constant || cval_ == 0) &&
           2 * jit::element_count(shape_) >= jit::element_count(dsl::batch_of(x, channels_));
  }

  std::vector<Tap> pack_along(int axis, const Array& at, Border mode) {
    const int bits = jit::bits_of(values_.dtype());
    const std::int64_t count = values_.shape()[axis] + 2;
    const Array wide =
        astype(extended(values_, axis, 1, 2, {mode}), jit::integer_type(bits / 4, false));
    values_ = dsl::slice_along(wide, axis, 0, count) | dsl::slice_along(wide, axis, 1, count)
                                                           << bits;
    const Array index = clip(astype(floor(at), dsl::position_type(count)) + 1, 0, count - 1);
    const Array t = at - floor(at);
    return {{index, 1 - t}, {index, t, {}, bits}};
  }

  [[nodiscard]] Array spread(const Array& x) const { return dsl::with_trailing_axes(x, channels_); }

  [[nodiscard]] Array elements_at(const std::vector<Array>& corner) const {
    dsl::View view(values_);
    for (const std::int64_t extent : shape_) view.repeat_axis(extent);
    for (int axis = values_.ndim() - channels_; axis < values_.ndim(); ++axis) view.keep_axis(axis);
    for (int axis = 0; const Array& index : corner) view.index_with(axis++, spread(index));
    return view.build();
  }

  DType type_;
  int channels_;
  double cval_;
  Array values_;
  Shape shape_;
  std::vector<std::vector<Tap>> axes_;
};

Array sample(std::string_view caller, const Array& x, const std::vector<Array>& coordinates,
             const SampleOptions& options) {
  const Array result = Sampler(caller, x, coordinates, options).blend();
  return options.order == 0 ? result : rounded_to(result, x.dtype());
}

/// `matrix @ i + offset` for each position `i` of the first axes, as an array for each row.
std::vector<Array> moved_grid(std::string_view caller, const Array& x, const Array& matrix,
                              const Array& offset, const std::optional<Shape>& output_shape) {
  const auto count = static_cast<int>(matrix.shape()[1]);
  const Shape shape = output_shape.value_or(x.shape());
  if (shape.size() < count || (shape.size() > count && shape.size() != x.ndim()))
    fail<ShapeError>("{}: shape {} does not have the {} axes that the matrix moves", caller,
                     to_string(shape), count);
  jit::check_shape(caller, shape);
  const DType type = as_floats(caller, x).dtype();
  std::vector<Array> rows;
  for (std::int64_t row = 0; row < matrix.shape()[0]; ++row) {
    Array total = astype(offset(row), type);
    for (int axis = 0; axis < count; ++axis)
      total = expand_dims(total, -1) +
              astype(matrix(row, axis), type) * arange(shape[axis], type, x.device());
    rows.push_back(total);
  }
  return rows;
}

/// Of a triangle, or of Keys's cubic with a slope of -0.5.
Array kernel_at(const Array& distance, std::int64_t order) {
  const Array d = abs(distance);
  if (order == 1) return maximum(1 - d, 0);
  return select(d < 1, (1.5 * d - 2.5) * d * d + 1,
                select(d < 2, ((2.5 - 0.5 * d) * d - 4) * d + 2, 0));
}

// The centre of element `i` is at `(2 i + 1) old / (2 extent)`, which integers hold exactly.
Array resize_along(const Array& x, int axis, std::int64_t extent, std::int64_t order) {
  const std::int64_t old = x.shape()[axis];
  if (extent == old) return x;
  const std::int64_t unit = 2 * std::max<std::int64_t>(extent, 1);
  const Array centres = (2 * arange(extent, int64, x.device()) + 1) * old;
  const TakeOptions along = {axis, IndexMode::clip};
  if (order == 0) return take(x, floor_divide(centres, unit), along);
  const std::int64_t width = 2 * std::max(old, extent);
  const std::int64_t reach = order == 1 ? width : 2 * width;
  const Array places = floor_divide(centres - reach + extent, unit) +
                       expand_dims(arange(jit::ceil_divide(2 * reach, unit), int64, x.device()), 1);
  const Array raw =
      select(places >= 0 && places < old,
             kernel_at(astype(places * unit + extent - centres, x.dtype()) / width, order), 0);
  const Array weights = dsl::with_trailing_axes(raw / sum(raw, {.axis = 0}), x.ndim() - 1 - axis);
  const Array entries = take(x, astype(clip(places, 0, old - 1), dsl::position_type(old)), along);
  return sum(entries * weights, {.axis = axis});
}

}  // namespace

Array map_coordinates(const Array& x, const std::vector<Array>& coordinates,
                      const SampleOptions& options) {
  return sample("ndimage.map_coordinates", x, coordinates, options);
}

Array affine_transform(const Array& x, const Array& matrix, const std::optional<Array>& offset,
                       const std::optional<Shape>& output_shape, const SampleOptions& options) {
  constexpr std::string_view caller = "ndimage.affine_transform";
  const Array full = matrix.ndim() == 1
                         ? matrix * eye(matrix.size(), {.dtype = bool_, .device = matrix.device()})
                         : matrix;
  const std::int64_t rows =
      full.ndim() == 2 ? std::min<std::int64_t>(full.shape()[0], x.ndim()) : 0;
  if (rows == 0 || full.shape()[1] < full.shape()[0] || full.shape()[1] > rows + 1)
    fail<ShapeError>("{}: a matrix of shape {} does not move the axes of shape {}", caller,
                     to_string(matrix.shape()), to_string(x.shape()));
  const bool has_offset = full.shape()[1] > rows;
  if (offset && (has_offset || (offset->ndim() > 0 && offset->shape() != Shape(rows))))
    fail<ShapeError>("{}: the offset must be a number or a list of {}, unless the matrix has it",
                     caller, rows);
  const Array shift = has_offset ? full(Slice{}, -1)
                                 : broadcast_to(offset.value_or(zeros({}, int8, x.device())), rows);
  return sample(caller, x,
                moved_grid(caller, x, full(Slice{0, rows}, Slice{0, rows}), shift, output_shape),
                options);
}

Array rotate(const Array& x, double angle, bool reshape, const SampleOptions& options) {
  constexpr std::string_view caller = "ndimage.rotate";
  check_image(caller, x);
  if (!std::isfinite(angle)) fail<ArgumentError>("{}: the angle, {}, is not finite", caller, angle);
  const double radians = std::fmod(angle, 360) * std::numbers::pi / 180;
  const auto exact = [&](double value) {
    return std::fmod(angle, 90) == 0 ? std::round(value) : value;
  };
  const double c = exact(std::cos(radians));
  const double s = exact(std::sin(radians));
  const auto height = static_cast<double>(x.shape()[0]);
  const auto width = static_cast<double>(x.shape()[1]);
  const double rows = reshape ? std::round(std::abs(c) * height + std::abs(s) * width) : height;
  const double columns = reshape ? std::round(std::abs(s) * height + std::abs(c) * width) : width;
  const auto steps = [&](double count) {
    return arange(std::llround(count), as_floats(caller, x).dtype(), x.device()) - (count - 1) / 2;
  };
  const Array down = expand_dims(steps(rows), 1);
  const Array across = steps(columns);
  return sample(caller, x,
                {c * down + (height - 1) / 2 + s * across, (width - 1) / 2 - s * down + c * across},
                options);
}

Array warp_perspective(const Array& x, const Array& matrix,
                       const std::optional<Shape>& output_shape, const WarpOptions& options) {
  constexpr std::string_view caller = "ndimage.warp_perspective";
  check_image(caller, x);
  if (matrix.shape() != Shape{3, 3})
    fail<ShapeError>("{}: the matrix has shape {}, not (3, 3)", caller, to_string(matrix.shape()));
  const Array back = linalg::inv(matrix);
  const std::vector<Array> point =
      moved_grid(caller, x, back(Slice{}, Slice{1, {}, -1}), back(Slice{}, 2), output_shape);
  // A point at infinity lies beyond every border.
  const Array scale = 1 / select(point[2] == 0, 1e-20, point[2]);
  return sample(caller, x, {point[1] * scale, point[0] * scale},
                {options.order, options.mode, options.cval});
}

Array resize(const Array& x, const Shape& output_shape, Integer order) {
  constexpr std::string_view caller = "ndimage.resize";
  check_order(caller, order);
  jit::check_shape(caller, output_shape);
  if (output_shape.size() > x.ndim() || x.size() == 0)
    fail<ShapeError>("{}: shape {} cannot be given the first extents {}", caller,
                     to_string(x.shape()), to_string(output_shape));
  Array result = order == 0 ? x : as_floats(caller, x);
  for (int axis = 0; axis < output_shape.size(); ++axis) {
    if (static_cast<double>(output_shape[axis]) * static_cast<double>(x.shape()[axis]) >= 0x1p58)
      fail<ShapeError>("{}: the extents {} are too large", caller, to_string(output_shape));
    result = resize_along(result, axis, output_shape[axis], order);
  }
  return order == 0 ? dsl::as_value(result) : rounded_to(result, x.dtype());
}

}  // namespace ingot::ndimage

// The least, the middle and the greatest of the elements around each, and morphology.
#include <ingot/creation.h>
#include <ingot/manipulation.h>
#include <ingot/reductions.h>
#include <ingot/sorting.h>

#include <algorithm>

#include "dsl/filters/pixels.h"
#include "dsl/numerics/networks.h"
#include "dsl/numerics/windows.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/matrices.h"
#include "runtime/device/budget.h"

namespace ingot::ndimage {
namespace {

using jit::Op;

Array in_box(std::string_view caller, Op op, const Array& x, const Shape& size,
             const FilterOptions& options, bool is_turned = false) {
  dsl::check_ordered(caller, x);
  return over_box(op, x, box_of(caller, x, size, options.axes), {options.mode, options.cval},
                  is_turned);
}

/// A footprint is taken a run at a time along its last axis, and runs of one length share their
/// windows. So a disc costs as its diameter, and not as its area.
Array in_footprint(std::string_view caller, Op op, const Array& x, const Array& footprint,
                   const BorderOptions& border) {
  dsl::check_ordered(caller, x);
  if (footprint.ndim() < 1 || footprint.ndim() > x.ndim())
    fail<ShapeError>("{}: a footprint of shape {} does not go with the first axes of shape {}",
                     caller, to_string(footprint.shape()), to_string(x.shape()));
  const bool is_turned = op == Op::maximum;
  const Shape window = footprint.shape();
  const auto counts = astype(astype(is_turned ? flip(footprint) : footprint, bool_), uint8)
                          .to_vector<std::uint8_t>();
  if (std::ranges::count(counts, 1) == 0)
    fail<ArgumentError>("{}: the footprint has no neighbour", caller);
  if (std::ranges::count(counts, 0) == 0) return over_box(op, x, window, border, is_turned);
  runtime::charge(runtime::step_work * static_cast<double>(counts.size()),
                  512 * static_cast<double>(counts.size()));

  const int last = window.size() - 1;
  const Array roomy = with_room_for(dsl::widened(x), window, border, is_turned);
  std::map<std::int64_t, Array> by_length;
  std::optional<Array> total;
  for (std::int64_t first = 0, length = 0; first < std::ssize(counts);
       first += std::max<std::int64_t>(length, 1)) {
    Shape place = window;
    for (std::int64_t axis = last, rest = first; axis >= 0; rest /= window[axis--])
      place[axis] = rest % window[axis];
    for (length = 0; place[last] + length < window[last] && counts[first + length] != 0;) ++length;
    if (length == 0) continue;
    if (!by_length.contains(length)) by_length[length] = dsl::over_windows(op, roomy, last, length);
    Shape shorter = window;
    shorter[last] -= length - 1;
    const Array part = neighbour(by_length[length], shorter, place);
    total = total ? dsl::combined(op, *total, part) : part;
  }
  return astype(total.value_or(x), x.dtype());
}

Array grey(std::string_view caller, Op op, const Array& x, const GreyOptions& options) {
  if (options.footprint && !options.size)
    return in_footprint(caller, op, x, *options.footprint, {options.mode, options.cval});
  if (options.footprint || !options.size)
    fail<ArgumentError>("{}: give a size or a footprint, and not both", caller);
  return in_box(caller, op, x, *options.size, {options.mode, options.cval}, op == Op::maximum);
}

Array binary(std::string_view caller, Op op, const Array& x, const BinaryOptions& options) {
  constexpr std::int64_t most_iterations = 10'000;
  if (options.iterations < 1 || options.iterations > most_iterations)
    fail<ArgumentError>("{}: the iterations must be from 1 to {}", caller, most_iterations);
  const Device host("cpu");
  Array steps = zeros({}, int32, host);
  for (int axis = 0; axis < x.ndim() && !options.structure; ++axis)
    steps = expand_dims(steps, -1) + abs(arange(-1, 2, int32, host));
  const Array structure = options.structure.value_or(steps <= 1);
  Array result = astype(x, bool_);
  for (std::int64_t k = 0; k < options.iterations; ++k)
    result = in_footprint(caller, op, result, structure,
                          {Border::constant, options.border_value ? 1.0 : 0.0});
  return result;
}

}  // namespace

Array median_filter(const Array& x, const Shape& size, const FilterOptions& options) {
  constexpr std::string_view caller = "ndimage.median_filter";
  constexpr std::int64_t most_in_network = 49;
  dsl::check_ordered(caller, x);
  const Shape box = box_of(caller, x, size, options.axes);
  if (x.size() == 0) return dsl::as_value(x);
  const Array windows =
      sliding_window_view(with_room_for(x, box, {options.mode, options.cval}), box);
  Shape within;
  for (int axis = 0; axis < x.ndim(); ++axis) within.push_back(x.ndim() + axis);
  const std::int64_t middle = jit::element_count(box) / 2;
  if (const auto wires = dsl::wires_along(windows, within, most_in_network))
    return dsl::ranked(*wires)[middle];
  const Array rows = sort(reshape(windows, dsl::joined(x.shape(), -1)));
  return select(isnan(rows(ellipsis, -1)), rows(ellipsis, -1), rows(ellipsis, middle));
}

Array minimum_filter(const Array& x, const Shape& size, const FilterOptions& options) {
  return in_box("ndimage.minimum_filter", Op::minimum, x, size, options);
}
Array maximum_filter(const Array& x, const Shape& size, const FilterOptions& options) {
  return in_box("ndimage.maximum_filter", Op::maximum, x, size, options);
}

Array grey_erosion(const Array& x, const GreyOptions& options) {
  return grey("ndimage.grey_erosion", Op::minimum, x, options);
}
Array grey_dilation(const Array& x, const GreyOptions& options) {
  return grey("ndimage.grey_dilation", Op::maximum, x, options);
}
Array grey_opening(const Array& x, const GreyOptions& options) {
  return grey_dilation(grey("ndimage.grey_opening", Op::minimum, x, options), options);
}
Array grey_closing(const Array& x, const GreyOptions& options) {
  return grey_erosion(grey("ndimage.grey_closing", Op::maximum, x, options), options);
}

Array binary_erosion(const Array& x, const BinaryOptions& options) {
  return binary("ndimage.binary_erosion", Op::minimum, x, options);
}
Array binary_dilation(const Array& x, const BinaryOptions& options) {
  return binary("ndimage.binary_dilation", Op::maximum, x, options);
}
Array binary_opening(const Array& x, const BinaryOptions& options) {
  return binary_dilation(binary("ndimage.binary_opening", Op::minimum, x, options), options);
}
Array binary_closing(const Array& x, const BinaryOptions& options) {
  return binary_erosion(binary("ndimage.binary_closing", Op::maximum, x, options), options);
}

}  // namespace ingot::ndimage

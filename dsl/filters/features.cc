// Regions, edges, corners and patterns.
#include <ingot/creation.h>
#include <ingot/gather.h>
#include <ingot/manipulation.h>
#include <ingot/positions.h>
#include <ingot/reductions.h>
#include <ingot/scans.h>
#include <ingot/signal.h>
#include <ingot/sorting.h>

#include <numbers>

#include "dsl/core/history.h"
#include "dsl/filters/pixels.h"
#include "dsl/numerics/windows.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/along.h"
#include "dsl/ops/positions.h"

namespace ingot::ndimage {
namespace {

using dsl::look_up;
using jit::Op;

/// The connected regions of a mask, as sets of its runs along the last axis. Those are far fewer
/// than its elements.
class Regions {
 public:
  Regions(const Array& mask, std::int64_t connectivity) : mask_(copy(mask)) {
    const int last = mask.ndim() - 1;
    const Array begins = mask_ && !dsl::slice_along(extended(mask_, last, 1, 0, {Border::constant}),
                                                    last, 0, mask.shape()[last]);
    eval(mask_, begins);
    runs_ = cumulative_sum(ravel(begins), {.dtype = dsl::position_type(mask.size())});
    eval(runs_);
    starts_ = dsl::true_positions(ravel(begins));
    roots = arange(starts_.size() + 1, runs_.dtype(), mask.device());
    if (starts_.size() > 0) join(contacts(connectivity));
  }

  /// For each element: its run, counted from 1, or 0 outside the mask.
  [[nodiscard]] Array runs() const { return select(mask_, reshape(runs_, mask_.shape()), 0); }

  /// For each run, the first of its region.
  Array roots;

 private:
  using Pairs = std::pair<Array, Array>;

  /// Where two runs touch, the start of one of them touches the other.
  [[nodiscard]] Pairs contacts(std::int64_t connectivity) const {
    const Shape shape = mask_.shape();
    const std::vector<Array> where = dsl::coordinates(starts_, shape);
    const Strides strides = jit::row_major_strides(shape);
    const Array own = roots(Slice{1, {}});
    std::vector<Array> others;
    std::int64_t directions = 1;
    for (int axis = 0; axis < shape.size(); ++axis) directions *= 3;
    for (std::int64_t direction = 0; direction < directions; ++direction) {
      Array is_inside = ones({}, bool_, mask_.device());
      std::int64_t distance = 0;
      int axes = 0;
      for (std::int64_t axis = 0, rest = direction; axis < shape.size(); ++axis, rest /= 3) {
        const std::int64_t step = rest % 3 - 1;
        if (step == 0) continue;
        is_inside = is_inside && where[axis] != (step < 0 ? 0 : shape[axis] - 1);
        distance += step * strides[axis];
        ++axes;
      }
      // A step to the right reaches only runs whose own starts find this one.
      const std::int64_t along_last = direction / (directions / 3) - 1;
      if (axes > connectivity || axes == std::abs(along_last) || along_last > 0) continue;
      const Array place = select(is_inside, starts_ + distance, starts_);
      others.push_back(select(look_up(ravel(mask_), place), look_up(runs_, place), own));
    }
    if (others.empty()) return {own, own};
    return {tile(own, others.size()), concat(others)};
  }

  /// Each root takes the least root that it touches, and then every run jumps to its new root.
  void join(Pairs pairs) {
    for (auto& [a, b] = pairs;;) {
      eval(a, b);
      const Array apart = dsl::true_positions(a != b);
      if (apart.size() == 0) return;
      a = look_up(a, apart);
      b = look_up(b, apart);
      roots = dsl::along_positions(roots, maximum(a, b), 0).scatter(Op::minimum, minimum(a, b));
      for (bool moves = true; moves;) {
        const Array before = look_up(roots, roots);
        const Array further = look_up(roots, look_up(roots, before));
        const Array has_moved = any(further != before);
        eval(further, has_moved);
        moves = has_moved.item<bool>();
        roots = further;
      }
      a = look_up(roots, a);
      b = look_up(roots, b);
    }
  }

  Array mask_;
  Array runs_;
  Array starts_;
};

/// Whether each gradient is longer than those before and after it, in the nearest of four
/// directions.
Array is_ridge(const Array& length, const Array& down, const Array& across) {
  const Shape window = {3, 3};
  const Array roomy = with_room_for(length, window, {Border::constant});
  const auto at = [&](int row, int column) { return neighbour(roomy, window, {row, column}); };
  const Array steep = astype(abs(down), float32);
  const Array flat = astype(abs(across), float32);
  const Array diagonal =
      select((down < 0) != (across < 0), maximum(at(0, 2), at(2, 0)), maximum(at(0, 0), at(2, 2)));
  return select(steep<(std::numbers::sqrt2 - 1) * flat, length> at(1, 0) && length >= at(1, 2),
                select(steep > (std::numbers::sqrt2 + 1) * flat,
                       length > at(0, 1) && length >= at(2, 1), length > diagonal));
}

}  // namespace

LabelResult label(const Array& x, Integer connectivity) {
  constexpr int most_axes = 6;
  if (x.ndim() < 1 || x.ndim() > most_axes)
    fail<ShapeError>("ndimage.label: shape {} does not have from 1 to {} axes",
                     to_string(x.shape()), most_axes);
  if (connectivity < 1 || connectivity > x.ndim())
    fail<ArgumentError>("ndimage.label: the connectivity must be from 1 to {}", x.ndim());
  const Regions regions(astype(x, bool_), connectivity);
  const Array& roots = regions.roots;
  const Array numbers = cumulative_sum(roots == arange(roots.size(), roots.dtype(), x.device()),
                                       {.dtype = roots.dtype()}) -
                        1;
  const Array of_runs = look_up(numbers, roots);
  eval(of_runs);
  return {look_up(of_runs, regions.runs()), max(of_runs)};
}

Array canny(const Array& x, double low, double high, const CannyOptions& options) {
  constexpr std::string_view caller = "ndimage.canny";
  check_image(caller, x, true);
  dsl::check_ordered(caller, x);
  if (const bool ascend = low <= high; !ascend)
    fail<ArgumentError>("{}: the low threshold, {}, must not be above the high one, {}", caller,
                        low, high);
  const Array given = dsl::widened(dsl::detached(x));
  const Array image =
      options.sigma == 0 ? given : gaussian_filter(as_floats(caller, given), options.sigma);
  const Array down = sobel(image, 0, {Border::nearest});
  const Array across = sobel(image, 1, {Border::nearest});
  const Array length =
      options.l2 ? sqrt(square(as_floats(caller, down)) + square(as_floats(caller, across)))
                 : abs(down) + abs(across);
  const Array size = as_floats(caller, length);
  const Array is_weak = is_ridge(length, down, across) && size > low;
  const Array is_strong = is_weak && size > high;
  eval(is_weak, is_strong);
  const Regions regions(is_weak, 2);
  const Array runs = regions.runs();
  const Array seeds =
      look_up(regions.roots, look_up(ravel(runs), dsl::true_positions(ravel(is_strong))));
  const Array is_kept = look_up(
      dsl::put_at(zeros_like(regions.roots), seeds, ones_like(seeds, runs.dtype())), regions.roots);
  eval(is_kept);
  return look_up(is_kept, runs) != 0;
}

Array corner_harris(const Array& x, Integer size, double k) {
  constexpr std::string_view caller = "ndimage.corner_harris";
  check_image(caller, x, true);
  const Shape box = box_of(caller, x, std::int64_t{size}, {});
  const double white =
      jit::is_integer(x.dtype()) ? static_cast<double>(jit::highest(x.dtype())) : 1;
  const Array image = as_floats(caller, x);
  const auto slope = [&](int axis) {
    return sobel(image, axis, {Border::mirror}) * (1 / (4 * static_cast<double>(size) * white));
  };
  const auto total = [&](const Array& terms) {
    return over_box(Op::add, terms, box, {Border::mirror});
  };
  const Array down = slope(0);
  const Array across = slope(1);
  const Array a = total(square(down));
  const Array b = total(square(across));
  return a * b - square(total(down * across)) - k * square(a + b);
}

Array corner_peaks(const Array& x, Integer min_distance, double threshold_rel) {
  constexpr std::string_view caller = "ndimage.corner_peaks";
  dsl::check_ordered(caller, x);
  if (x.ndim() == 0 || min_distance < 0 || min_distance > INT32_MAX / 2)
    fail<ArgumentError>("{}: takes an array with an axis, and a distance from 0 to 2^30", caller);
  if (x.size() == 0) return zeros({0, x.ndim()}, int64, x.device());
  const Array strength = dsl::detached(x);
  eval(strength);
  const Array is_peak = strength == maximum_filter(strength, 2 * min_distance + 1) &&
                        strength > threshold_rel * as_floats(caller, max(strength));
  const Array places = dsl::true_positions(ravel(is_peak));
  const Array order = argsort(look_up(ravel(strength), places), {.descending = true});
  return astype(stack(dsl::coordinates(look_up(places, order), x.shape()), {1}), int64);
}

// A difference of large totals loses its digits, so those of the windows are in double precision.
Array match_template(const Array& x, const Array& pattern, Match method) {
  constexpr std::string_view caller = "ndimage.match_template";
  check_image(caller, x);
  if (x.ndim() > 3 || pattern.ndim() != x.ndim() || pattern.size() == 0 ||
      pattern.shape()[0] > x.shape()[0] || pattern.shape()[1] > x.shape()[1] ||
      (x.ndim() == 3 && pattern.shape()[2] != x.shape()[2]))
    fail<ShapeError>("{}: a pattern of shape {} does not fit in an image of shape {}", caller,
                     to_string(pattern.shape()), to_string(x.shape()));
  const auto planes = [](const Array& each) {
    return each.ndim() == 2 ? expand_dims(each) : moveaxis(each, 2, 0);
  };
  const Array image = planes(as_floats(caller, x));
  const DType type = image.dtype();
  const Array given = astype(planes(as_floats(caller, pattern)), float64);
  const Array level = mean(given, {{1, 2}, true});
  const auto in_windows = [&](const Array& terms) {
    return dsl::over_windows(Op::add, dsl::over_windows(Op::add, terms, 1, given.shape()[1]), 2,
                             given.shape()[2]);
  };
  const Array centred = given - level;
  const Array shifted = image - astype(level, type);
  Array varying = zeros({}, float64, x.device());
  for (std::int64_t k = 0; k < image.shape()[0]; ++k)
    varying = varying + ingot::correlate(shifted(k), astype(centred(k), type));

  const Array totals = in_windows(astype(image, float64));
  const Array squares = sum(in_windows(square(astype(image, float64))), {.axis = 0});
  const auto count = static_cast<double>(given.shape()[1] * given.shape()[2]);
  const bool is_centred = method >= Match::ccoeff;
  const Array own = sum(square(is_centred ? centred : given));
  const Array product = is_centred ? varying : varying + sum(totals * level, {.axis = 0});
  const Array raw =
      method <= Match::sqdiff_normed ? maximum(squares - 2 * product + own, 0) : product;
  if (method == Match::sqdiff || method == Match::ccorr || method == Match::ccoeff)
    return astype(raw, type);
  const Array energy = is_centred ? squares - sum(square(totals), {.axis = 0}) / count : squares;
  const Array is_flat = energy <= 1e-12 * squares || own <= 1e-24 * sum(square(given));
  const Array ratio = clip(raw / sqrt(select(is_flat, 1, energy * own)), -1, 1);
  return astype(select(is_flat, method == Match::sqdiff_normed ? 1 : 0, ratio), type);
}

}  // namespace ingot::ndimage

#include "dsl/filters/pixels.h"

#include <ingot/creation.h>
#include <ingot/manipulation.h>
#include <ingot/signal.h>

#include <algorithm>

#include "dsl/numerics/windows.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/along.h"
#include "dsl/ops/indexing.h"

namespace ingot::ndimage {

Array as_floats(std::string_view caller, const Array& x) {
  dsl::check_ordered(caller, x);
  return astype(x, itemsize(x.dtype()) <= 2 || x.dtype() == float32 ? float32 : float64);
}

Array rounded_to(const Array& y, DType given) {
  if (given == bool_) return y;
  return astype(jit::is_integer(given) ? round(y) : y, given);
}

void check_image(std::string_view caller, const Array& x, bool is_grey) {
  if (x.ndim() < 2 || (is_grey && x.ndim() > 2))
    fail<ShapeError>("{}: shape {} is not {}", caller, to_string(x.shape()),
                     x.ndim() < 2 ? "(rows, columns)" : "that of a grey image; see rgb_to_gray");
}

Shape box_of(std::string_view caller, const Array& x, const Shape& size, const Axes& axes) {
  const int count = jit::checked_axes(caller, axes, x.ndim()).size();
  const auto is_bad = [](std::int64_t extent) { return extent < 1 || extent > INT32_MAX; };
  if ((size.size() != 1 && size.size() != count) || std::ranges::any_of(size, is_bad))
    fail<ArgumentError>("{}: the size {} must be one positive integer, or one for each of {} axes",
                        caller, to_string(size), count);
  Shape box = x.shape();
  std::ranges::fill(box, 1);
  for (int k = 0; k < count; ++k) box[axes.all() ? k : axes.list()[k]] = size[k % size.size()];
  return box;
}

Array extended(const Array& x, int axis, std::int64_t before, std::int64_t after,
               const BorderOptions& border) {
  constexpr PadMode modes[] = {PadMode::symmetric, PadMode::reflect, PadMode::edge, PadMode::wrap,
                               PadMode::constant};
  if (before == 0 && after == 0) return x;
  std::vector<PadWidths::Pair> widths(x.ndim(), {0, 0});
  widths[axis] = {before, after};
  const PadMode mode = x.size() == 0 ? PadMode::constant : modes[static_cast<int>(border.mode)];
  return pad(x, widths, {mode, border.cval});
}

Array with_room_for(const Array& x, const Shape& window, const BorderOptions& border,
                    bool is_turned) {
  Array roomy = x;
  for (int axis = 0; axis < window.size(); ++axis) {
    const std::int64_t before = (window[axis] - is_turned) / 2;
    roomy = extended(roomy, axis, before, window[axis] - 1 - before, border);
  }
  return roomy;
}

Array neighbour(const Array& roomy, const Shape& window, const Shape& place) {
  dsl::View view(roomy);
  for (int axis = 0; axis < roomy.ndim(); ++axis) {
    const bool moves = axis < window.size();
    view.add_axis(axis, roomy.shape()[axis] - (moves ? window[axis] - 1 : 0));
    if (moves && roomy.shape()[axis] >= window[axis]) view.start_at(axis, place[axis]);
  }
  return view.build();
}

// Two taps that mirror each other share a multiplication.
Array weighted(const Array& x, int axis, std::span<const double> weights) {
  constexpr std::int64_t most_written_out = 65;
  const auto taps = std::ssize(weights);
  const std::int64_t count = x.shape()[axis] - taps + 1;
  if (x.size() == 0) return dsl::slice_along(x, axis, 0, count);
  if (taps > most_written_out) {
    const Array kernel = array(std::vector(weights.begin(), weights.end()), taps, Device("cpu"));
    return ingot::correlate(
        x, dsl::with_trailing_axes(astype(kernel, x.dtype()).to(x.device()), x.ndim() - 1 - axis));
  }
  const auto tap = [&](std::int64_t k) { return dsl::slice_along(x, axis, k, count); };
  std::optional<Array> total;
  const auto take = [&](const Array& term, double weight) {
    if (weight == 0) return;
    const Array scaled = weight == 1 ? term : term * asarray(weight, x.dtype(), x.device());
    total = total ? *total + scaled : scaled;
  };
  for (std::int64_t low = 0, high = taps - 1; low <= high; ++low, --high) {
    if (low < high && std::abs(weights[low]) == std::abs(weights[high])) {
      take(weights[low] == weights[high] ? tap(high) + tap(low) : tap(high) - tap(low),
           weights[high]);
      continue;
    }
    take(tap(low), weights[low]);
    if (low < high) take(tap(high), weights[high]);
  }
  return total ? *total : zeros_like(tap(0));
}

Array over_box(jit::Op op, const Array& x, const Shape& box, const BorderOptions& border,
               bool is_turned) {
  Array result = dsl::widened(x);
  BorderOptions own = border;
  for (int axis = 0; axis < box.size(); ++axis) {
    const std::int64_t before = (box[axis] - is_turned) / 2;
    result = dsl::over_windows(op, extended(result, axis, before, box[axis] - 1 - before, own),
                               axis, box[axis]);
    if (op == jit::Op::add) own.cval *= static_cast<double>(box[axis]);
  }
  return astype(result, x.dtype());
}

}  // namespace ingot::ndimage

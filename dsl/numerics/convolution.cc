// Convolution and pooling: reductions over a view of every window.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/reductions.h>
#include <ingot/signal.h>
#include <ingot/views.h>

#include <algorithm>
#include <cmath>

#include "dsl/accumulation.h"
#include "dsl/matrices.h"
#include "dsl/view.h"

namespace ingot {
namespace {

using dsl::joined;
using Pairs = std::vector<PadWidths::Pair>;

Shape for_each_axis(std::string_view caller, std::string_view what, const Shape& given, int rank) {
  const auto is_bad = [](std::int64_t step) { return step < 1 || step > INT32_MAX; };
  if ((given.size() != 1 && given.size() != rank) || std::ranges::any_of(given, is_bad))
    fail<ArgumentError>("{}: the {} {} must be one positive integer, or one for each of {} axes",
                        caller, what, to_string(given), rank);
  Shape each;
  for (int axis = 0; axis < rank; ++axis) each.push_back(given[axis % given.size()]);
  return each;
}

Pairs for_each_axis(std::string_view caller, const PadWidths& padding, int rank) {
  const Pairs& pairs = padding.pairs();
  if (pairs.size() != 1 && std::ssize(pairs) != rank)
    fail<ArgumentError>("{}: the padding must be one pair of widths, or one for each of {} axes",
                        caller, rank);
  for (const auto& [before, after] : pairs) {
    if (std::min<std::int64_t>(before, after) < 0 ||
        std::max<std::int64_t>(before, after) > INT32_MAX)
      fail<ArgumentError>("{}: the padding must be from 0 to {}", caller, INT32_MAX);
  }
  return pairs.size() == 1 ? Pairs(rank, pairs[0]) : pairs;
}

/// The last `count` axes.
Shape last_axes(int count) {
  Shape axes;
  for (int axis = -count; axis < 0; ++axis) axes.push_back(axis);
  return axes;
}

/// `x` with axes that choose a window in place of its last ones, and then axes that move within it.
Array windows_of(std::string_view caller, const Array& x, const Shape& window, const Shape& stride,
                 const Shape& dilation, Pairs padding, const Scalar& beyond) {
  const int first = x.ndim() - window.size();
  padding.insert(padding.begin(), first, {0, 0});
  const bool pads = std::ranges::any_of(
      padding, [](const auto& pair) { return pair.first != 0 || pair.second != 0; });
  const Array padded = pads ? pad(x, padding, {.constant_values = beyond}) : x;
  dsl::View view(padded);
  for (int axis = 0; axis < first; ++axis) view.keep_axis(axis);
  for (int k = 0; k < window.size(); ++k) {
    const std::int64_t room = padded.shape()[first + k] - 1 - (window[k] - 1) * dilation[k];
    if (room < 0)
      fail<ShapeError>("{}: a window of shape {} does not fit in shape {}", caller,
                       to_string(window), to_string(padded.shape()));
    view.add_axis(first + k, room / stride[k] + 1, stride[k]);
  }
  for (int k = 0; k < window.size(); ++k) view.add_axis(first + k, window[k], dilation[k]);
  jit::check_shape(caller, view.shape());
  return view.build();
}

/// The zeros on each side of a signal that make its windows those of the mode. `shorter` is the
/// length of whichever of the two the mode takes for the kernel.
PadWidths::Pair padding_for(ConvolveMode mode, std::int64_t shorter, std::int64_t kernel,
                            bool correlates) {
  // How many of the full result's elements to leave out, before and in all.
  std::int64_t before = mode == ConvolveMode::full ? 0 : shorter - 1;
  std::int64_t total = 2 * before;
  if (mode == ConvolveMode::same) {
    total = shorter - 1;
    before = correlates && kernel > shorter ? shorter / 2 : total / 2;
  }
  return {kernel - 1 - before, kernel - 1 - (total - before)};
}

Array filter(std::string_view caller, const Array& x, const Array& kernel,
             const ConvolveOptions& options, bool correlates) {
  dsl::check_same_device(caller, dsl::node_of(x), dsl::node_of(kernel));
  const auto refuse = [&](std::string_view reason) {
    fail<ShapeError>("{}: an array of shape {} and a kernel of shape {} {}", caller,
                     to_string(x.shape()), to_string(kernel.shape()), reason);
  };
  const int rank = kernel.ndim() - (options.channels ? 2 : 0);
  if (rank < 1 || x.ndim() < rank + options.channels)
    refuse(options.channels ? "are not (..., inputs, spatial...) and (outputs, inputs, spatial...)"
                            : "do not fit: the array needs each of the kernel's axes");
  const Shape window = dsl::node_of(kernel).shape().last(rank);
  const Shape signal = dsl::node_of(x).shape().last(rank);
  if (jit::element_count(window) == 0 || jit::element_count(signal) == 0)
    refuse("must not be empty");
  if (options.mode && options.padding)
    fail<ArgumentError>("{}: give a mode or a padding, not both", caller);
  const std::int64_t groups = options.groups;
  if (!options.channels && groups != 1) fail<ArgumentError>("{}: groups need channels", caller);

  const Shape dilation = for_each_axis(caller, "dilation", options.dilation, rank);
  Pairs padding = options.padding ? for_each_axis(caller, *options.padding, rank) : Pairs();
  const ConvolveMode mode =
      options.mode.value_or(correlates ? ConvolveMode::valid : ConvolveMode::full);
  const bool commutes = rank == 1 && !options.channels && !options.padding;
  const Shape stride = for_each_axis(caller, "stride", options.stride, rank);
  if (commutes && x.ndim() == 1 && stride[0] * dilation[0] == 1 && window[0] > signal[0]) {
    // The time goes with the kernel's length.
    const Array swapped = filter(caller, kernel, x, options, correlates);
    return correlates ? flip(conj(swapped)) : swapped;
  }
  for (int k = 0; k < rank; ++k) {
    if (window[k] > jit::most_elements / dilation[k])
      refuse("do not go together: the dilated kernel is longer than any array");
    const std::int64_t reach = (window[k] - 1) * dilation[k] + 1;
    if (!options.padding)
      padding.push_back(
          padding_for(mode, commutes ? std::min(signal[k], reach) : reach, reach, correlates));
    if (signal[k] + padding[k].first + padding[k].second < reach)
      refuse("do not go together: the kernel does not fit in the array");
  }

  const DType type = result_type(x.dtype(), kernel.dtype());
  Array values = dsl::widened(astype(x, type));
  Array weights =
      dsl::widened(astype(correlates ? conj(kernel) : flip(kernel, {last_axes(rank)}), type));
  Shape summed = last_axes(rank);
  const Shape batch = dsl::batch_of(x, rank + options.channels);
  if (options.channels) {
    const std::int64_t outputs = kernel.shape()[0];
    const std::int64_t inputs = kernel.shape()[1];
    if (groups < 1 || outputs % groups != 0 || x.shape()[-rank - 1] / groups != inputs ||
        x.shape()[-rank - 1] % groups != 0)
      refuse(
          fmt::format("do not have the channels for {} group{}", groups, groups == 1 ? "" : "s"));
    // (..., group, output, input, place..., within...)
    values = reshape(values, joined(joined(batch, {groups, 1, inputs}), signal));
    Shape spread = {groups, outputs / groups, inputs};
    for (int k = 0; k < rank; ++k) spread.push_back(1);
    weights = reshape(weights, joined(spread, window));
    summed.push_back(-2 * rank - 1);
  }
  const Array windows = windows_of(caller, values, window, stride, dilation, padding, 0);
  Array total = astype(sum(windows * weights, {.axis = summed, .dtype = values.dtype()}), type);
  if (!options.channels) return total;
  return reshape(total,
                 joined(joined(batch, kernel.shape()[0]), dsl::node_of(total).shape().last(rank)));
}

Array pool_windows(std::string_view caller, const Array& x, const Shape& window,
                   const PoolOptions& options, const Scalar& beyond) {
  const int rank = window.size();
  if (rank < 1 || rank > x.ndim())
    fail<ShapeError>("{}: a window of shape {} does not fit in shape {}", caller, to_string(window),
                     to_string(x.shape()));
  for_each_axis(caller, "window", window, rank);
  const Pairs padding = for_each_axis(caller, options.padding, rank);
  for (int k = 0; k < rank; ++k) {
    if (std::max<std::int64_t>(padding[k].first, padding[k].second) >= window[k])
      fail<ArgumentError>("{}: the padding must be less than the window {}", caller,
                          to_string(window));
  }
  return windows_of(caller, x, window,
                    for_each_axis(caller, "stride", options.stride.value_or(window), rank),
                    for_each_axis(caller, "dilation", 1, rank), padding, beyond);
}

}  // namespace

Array convolve(const Array& x, const Array& kernel, const ConvolveOptions& options) {
  return filter("convolve", x, kernel, options, false);
}
Array correlate(const Array& x, const Array& kernel, const ConvolveOptions& options) {
  return filter("correlate", x, kernel, options, true);
}

Array max_pool(const Array& x, const Shape& window, const PoolOptions& options) {
  dsl::check_ordered("max_pool", x);
  const Scalar least =
      jit::is_float(x.dtype()) ? Scalar(-HUGE_VAL) : Scalar(jit::lowest(x.dtype()));
  return max(pool_windows("max_pool", x, window, options, least),
             {.axis = last_axes(window.size())});
}

Array mean_pool(const Array& x, const Shape& window, const PoolOptions& options) {
  const DType type = dsl::fraction_type(x.dtype());
  const auto totals = [&](const Array& terms) {
    return sum(pool_windows("mean_pool", terms, window, options, 0),
               {.axis = last_axes(window.size())});
  };
  const Array total = totals(dsl::widened(astype(x, type)));
  const Shape signal = dsl::node_of(x).shape().last(window.size());
  return astype(total / totals(ones(signal, jit::part_type(total.dtype()), x.device())), type);
}

}  // namespace ingot

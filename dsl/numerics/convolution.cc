// Convolution and pooling. With channels, the sum over a window is a matrix product, whose kernel
// copies the windows that each tile needs.
#include "dsl/numerics/convolution.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/manipulation.h>
#include <ingot/reductions.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/numerics/windows.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/along.h"
#include "dsl/ops/matrices.h"
#include "dsl/ops/packing.h"
#include "dsl/ops/primitives.h"
#include "dsl/ops/view.h"
#include "jit/passes/contractions.h"

namespace ingot {
namespace {

using dsl::joined;
using Pairs = std::vector<PadWidths::Pair>;

constexpr std::int64_t least_last_channels = 8;
/// For each output channel.
constexpr std::int64_t least_places_to_turn = 8;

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

/// How a kernel with channels moves over a signal.
struct Sliding {
  Shape window;
  Shape stride;
  Shape dilation;
  Pairs padding;
  std::int64_t groups;
};

/// The rule that takes the cotangent of the product below to the signal, by correlating it with the
/// kernel turned round. Without it, the cotangent of every window is stored and then added up.
/// There is none for strides, or for padding beyond the kernel's reach.
std::optional<dsl::Shortcut> turned_correlation(Sliding sliding, const Shape& places) {
  const int rank = sliding.window.size();
  const std::int64_t groups = sliding.groups;
  for (int k = 0; k < rank; ++k) {
    const std::int64_t reach = (sliding.window[k] - 1) * sliding.dilation[k];
    auto& [before, after] = sliding.padding[k];
    if (sliding.stride[k] != 1 || before > reach || after > reach || reach > INT32_MAX)
      return std::nullopt;
    sliding.padding[k] = {reach - before, reach - after};
  }
  // Of (group, place, output) by (group, within * input, output).
  const auto pull = [=](const Array& totals, const Array& weights) {
    const std::int64_t outputs = weights.shape()[2];
    const Array taps = reshape(weights, joined(joined(groups, sliding.window), {-1, outputs}));
    const Array kernel =
        reshape(moveaxis(taps, {-2, -1}, {1, 2}), joined({-1, outputs}, sliding.window));
    const Array image = reshape(moveaxis(totals, 0, 1), joined(places, groups * outputs));
    return dsl::filter("correlate", moveaxis(image, -1, -rank - 1), flip(kernel, {last_axes(rank)}),
                       {.padding = sliding.padding,
                        .dilation = sliding.dilation,
                        .channels = true,
                        .groups = groups},
                       true);
  };
  const auto rule = [=](const dsl::Step& step, const dsl::Change& cotangent) -> dsl::Change {
    const Array& weights = step.operands[1];
    if (!cotangent.mask) return {pull(cotangent.value, weights)};
    const auto present_along = [&](int axis) {
      return any(*cotangent.mask, {.axis = axis, .keepdims = true});
    };
    const Array value = pull(cotangent.value, select(present_along(-2), weights, 0));
    const Array each =
        ones({groups, jit::element_count(sliding.window), 1}, bool_, weights.device());
    const Array reached = repeat(pull(present_along(-1), each), value.shape()[-rank - 1] / groups,
                                 {.axis = -rank - 1});
    return {select(reached, value, 0), reached};
  };
  return dsl::Shortcut{0, rule};
}

/// The padded signal with the axes (group, input, batch..., place...).
Array padded_channels(const Array& x, const Sliding& sliding, bool channels_last) {
  const int rank = sliding.window.size();
  const int batch = x.ndim() - rank - 1;
  Pairs padding(batch + 1, {0, 0});
  padding.insert(padding.end() - channels_last, sliding.padding.begin(), sliding.padding.end());
  const Array image = channels_last ? copy(pad(moveaxis(x, batch, -1), padding)) : pad(x, padding);
  const int after = channels_last ? 0 : rank;
  const Shape shape = joined(joined(dsl::batch_of(image, after + 1), {sliding.groups, -1}),
                             dsl::node_of(image).shape().last(after));
  return moveaxis(reshape(image, shape), {-after - 2, -after - 1}, {0, 1});
}

/// The kernel with the axes (group, within * input, output).
Array kernel_columns(const Array& weights, std::int64_t groups, std::int64_t rows) {
  const std::int64_t outputs = weights.shape()[0] / groups;
  const Array in_groups =
      reshape(weights, joined({groups, outputs}, dsl::node_of(weights).shape().subspan(1)));
  const Array turned = moveaxis(in_groups, {2, 1}, {-2, -1});
  const bool has_panels = groups == 1 && dsl::suits_panels(turned, rows);
  if (const auto packed = has_panels ? dsl::in_panels(turned) : dsl::packed_once(turned))
    return reshape(*packed, {groups, -1, outputs});
  return matrix_transpose(reshape(copy(moveaxis(weights, 1, -1)), {groups, outputs, -1}));
}

/// The channels go last in memory, in the result too. A window is then a few long runs, whatever
/// the stride and however small the image. With few channels, the runs along the image are longer.
Array multiply_channels(std::string_view caller, const Array& x, const Array& weights,
                        const Sliding& sliding) {
  const int rank = sliding.window.size();
  const int batch = x.ndim() - rank - 1;
  const auto axes = [](int first, int count) {
    Shape list;
    while (list.size() < count) list.push_back(first + list.size());
    return list;
  };
  const bool channels_last = weights.shape()[1] >= least_last_channels;
  const Array windows =
      windows_of(caller, padded_channels(x, sliding, channels_last), sliding.window, sliding.stride,
                 sliding.dilation, Pairs(rank, {0, 0}), 0);
  const Shape place_axes = axes(2, batch + rank);
  const Shape places = dsl::extents_along(windows, place_axes);
  const Shape terms = joined(axes(2 + batch + rank, rank), 1);
  const Array rows = channels_last
                         ? dsl::grouped(windows, {0, place_axes, terms})
                         : matrix_transpose(dsl::grouped(windows, {0, terms, place_axes}));
  const std::int64_t outputs = weights.shape()[0];
  const Shape shape = {sliding.groups, rows.shape()[1], outputs / sliding.groups};
  jit::check_shape(caller, shape);
  const Array product = dsl::call_library(jit::Procedure::matmul,
                                          {rows, kernel_columns(weights, sliding.groups, shape[1])},
                                          x.dtype(), shape);
  // With few places, the windows are smaller than the kernel that would have to be turned.
  if (dsl::History::follows(x) && weights.shape()[1] > jit::thin_product &&
      shape[1] > least_places_to_turn * shape[2]) {
    if (const auto shortcut = turned_correlation(sliding, places))
      dsl::History::add_shortcut(product, x, *shortcut);
  }
  return moveaxis(reshape(moveaxis(product, 0, 1), joined(places, outputs)), -1, batch);
}

}  // namespace

Array dsl::window_products(const Array& x, const Array& weights) {
  const Shape axes = last_axes(weights.ndim());
  return sum(sliding_window_view(x, weights.shape(), {axes}) * weights,
             {.axis = axes, .dtype = x.dtype()});
}

Array dsl::filter(std::string_view caller, const Array& x, const Array& kernel,
                  const ConvolveOptions& options, bool correlates,
                  Array (*plain)(const Array&, const Array&)) {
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
    const Array swapped = filter(caller, kernel, x, options, correlates, plain);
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
  const Array turned = !correlates             ? flip(kernel, {last_axes(rank)})
                       : jit::is_complex(type) ? conj(kernel)
                                               : kernel;
  Array weights = dsl::widened(astype(turned, type));
  if (!options.channels && jit::element_count(stride) == 1 && jit::element_count(dilation) == 1) {
    padding.insert(padding.begin(), x.ndim() - rank, {0, 0});
    return astype(plain(pad(values, padding), weights), type);
  }
  Shape summed = last_axes(rank);
  const Shape batch = dsl::batch_of(x, rank + options.channels);
  if (options.channels) {
    const std::int64_t outputs = kernel.shape()[0];
    const std::int64_t inputs = kernel.shape()[1];
    if (groups < 1 || outputs % groups != 0 || x.shape()[-rank - 1] / groups != inputs ||
        x.shape()[-rank - 1] % groups != 0)
      refuse(
          fmt::format("do not have the channels for {} group{}", groups, groups == 1 ? "" : "s"));
    if (outputs / groups > jit::thin_product && !jit::is_complex(type) && type != bool_ &&
        (jit::is_float(type) || itemsize(type) <= 4) && x.size() > 0)
      return astype(
          multiply_channels(caller, values, weights, {window, stride, dilation, padding, groups}),
          type);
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

namespace {

/// Where windows overlap much, it is quicker to reduce every window along one axis after another.
Array pool(std::string_view caller, jit::Op op, const Array& x, const Shape& window,
           const PoolOptions& options) {
  constexpr double least_overlap = 16;
  const int rank = window.size();
  if (rank < 1 || rank > x.ndim())
    fail<ShapeError>("{}: a window of shape {} does not fit in shape {}", caller, to_string(window),
                     to_string(x.shape()));
  for_each_axis(caller, "window", window, rank);
  const Pairs padding = for_each_axis(caller, options.padding, rank);
  const Shape stride = for_each_axis(caller, "stride", options.stride.value_or(window), rank);
  double overlap = 1;
  for (int k = 0; k < rank; ++k) {
    if (std::max<std::int64_t>(padding[k].first, padding[k].second) >= window[k])
      fail<ArgumentError>("{}: the padding must be less than the window {}", caller,
                          to_string(window));
    overlap *= static_cast<double>(window[k]) / static_cast<double>(stride[k]);
  }
  const Scalar beyond = dsl::identity_of(op, x.dtype());
  const Array windows = windows_of(caller, x, window, stride,
                                   for_each_axis(caller, "dilation", 1, rank), padding, beyond);
  // The ties of a maximum share its derivative evenly only if they meet in one reduction.
  if (overlap < least_overlap || jit::is_complex(x.dtype()) ||
      (op != jit::Op::add && dsl::History::follows(x)))
    return op == jit::Op::add ? sum(windows, {.axis = last_axes(rank)})
                              : max(windows, {last_axes(rank)});
  Array result = dsl::widened(x);
  for (int k = 0, axis = x.ndim() - rank; k < rank; ++k, ++axis) {
    Pairs own(x.ndim(), {0, 0});
    own[axis] = padding[k];
    result = dsl::over_windows(op, pad(result, own, {.constant_values = beyond}), axis, window[k]);
    result = dsl::slice_along(result, axis, 0, windows.shape()[axis], stride[k]);
  }
  return astype(result, x.dtype());
}

}  // namespace

Array max_pool(const Array& x, const Shape& window, const PoolOptions& options) {
  dsl::check_ordered("max_pool", x);
  return pool("max_pool", jit::Op::maximum, x, window, options);
}

Array mean_pool(const Array& x, const Shape& window, const PoolOptions& options) {
  const DType type = dsl::fraction_type(x.dtype());
  const Array total =
      pool("mean_pool", jit::Op::add, dsl::widened(astype(x, type)), window, options);
  // How many elements of each window are no padding.
  const int rank = window.size();
  const Pairs padding = for_each_axis("mean_pool", options.padding, rank);
  const Shape stride = for_each_axis("mean_pool", "stride", options.stride.value_or(window), rank);
  Array count = ones({}, jit::part_type(total.dtype()), x.device());
  for (int k = 0; k < rank; ++k) {
    const Array start = arange(total.shape()[k - rank], int64, x.device()) * stride[k] -
                        std::int64_t{padding[k].first};
    const Array inside = minimum(start + window[k], x.shape()[k - rank]) - maximum(start, 0);
    count = expand_dims(count, -1) * astype(inside, count.dtype());
  }
  return astype(total / count, type);
}

}  // namespace ingot

// Weighted sums of the elements around each.
#include <ingot/creation.h>
#include <ingot/reductions.h>
#include <ingot/signal.h>

#include <cmath>
#include <numeric>

#include "dsl/filters/pixels.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/indexing.h"
#include "runtime/device/budget.h"

namespace ingot::ndimage {
namespace {

constexpr double most_radius = 1 << 20;

Array with_weights(std::string_view caller, const Array& x, const Array& weights,
                   const BorderOptions& border, bool is_turned) {
  if (weights.ndim() < 1 || weights.ndim() > x.ndim() || weights.size() == 0)
    fail<ShapeError>("{}: weights of shape {} do not go with the first axes of shape {}", caller,
                     to_string(weights.shape()), to_string(x.shape()));
  dsl::check_ordered(caller, weights);
  const Array values = as_floats(caller, x);
  if (x.size() == 0) return rounded_to(values, x.dtype());
  const Array kernel = astype(is_turned ? flip(weights) : weights, values.dtype());
  return rounded_to(ingot::correlate(with_room_for(values, weights.shape(), border, is_turned),
                                     dsl::with_trailing_axes(kernel, x.ndim() - weights.ndim())),
                    x.dtype());
}

/// Samples of a Gaussian that add up to 1, times the Hermite polynomial of a derivative.
std::vector<double> gaussian_weights(double sigma, std::int64_t order, std::int64_t radius) {
  std::vector<double> weights;
  double total = 0;
  for (std::int64_t k = -radius; k <= radius; ++k) {
    const double t = static_cast<double>(k) / sigma;
    double polynomial = 1;
    double before = 0;
    for (int n = 0; n < order; ++n) before = std::exchange(polynomial, t * polynomial - n * before);
    total += std::exp(-t * t / 2);
    weights.push_back(std::exp(-t * t / 2) * polynomial / std::pow(sigma, order));
  }
  for (double& weight : weights) weight /= total;
  return weights;
}

/// In a signed type that holds so many times its range.
Array with_headroom(std::string_view caller, const Array& x, double gain) {
  dsl::check_ordered(caller, x);
  if (jit::is_float(x.dtype())) return dsl::widened(x);
  const double bits = jit::bits_of(x.dtype()) + std::log2(gain);
  return astype(x, bits < 16 ? int16 : bits < 32 ? int32 : bits < 64 ? int64 : float64);
}

Array in_place_of(const Array& x, const Array& result) {
  return astype(result, jit::is_float(x.dtype()) ? x.dtype() : result.dtype());
}

Array by_three(const Array& x, int axis, const std::array<double, 3>& weights,
               const FilterOptions& options) {
  return weighted(extended(x, axis, 1, 1, {options.mode, options.cval}), axis, weights);
}

}  // namespace

Array correlate(const Array& x, const Array& weights, const BorderOptions& options) {
  return with_weights("ndimage.correlate", x, weights, options, false);
}

Array convolve(const Array& x, const Array& weights, const BorderOptions& options) {
  return with_weights("ndimage.convolve", x, weights, options, true);
}

Array correlate1d(const Array& x, const Array& weights, Integer axis,
                  const BorderOptions& options) {
  constexpr std::string_view caller = "ndimage.correlate1d";
  if (weights.ndim() != 1)
    fail<ShapeError>("{}: weights of shape {} are not a list", caller, to_string(weights.shape()));
  Array kernel = weights;
  for (int k = jit::checked_axis(caller, axis, x.ndim()); k > 0; --k) kernel = expand_dims(kernel);
  return with_weights(caller, x, kernel, options, false);
}

Array gaussian_filter(const Array& x, const Numbers& sigma, const GaussianOptions& options) {
  constexpr std::string_view caller = "ndimage.gaussian_filter";
  constexpr std::int64_t most_order = 16;
  const int count = jit::checked_axes(caller, options.axes, x.ndim()).size();
  const std::vector<double>& sigmas = sigma.list();
  for (const std::int64_t given : {std::ssize(sigmas), std::ptrdiff_t{options.order.size()}}) {
    if (given != 1 && given != count)
      fail<ArgumentError>("{}: give one sigma and one order, or one for each of {} axes", caller,
                          count);
  }
  Array result = as_floats(caller, x);
  bool is_derivative = false;
  for (int k = 0; k < count; ++k) {
    const int axis =
        options.axes.all() ? k : jit::checked_axis(caller, options.axes.list()[k], x.ndim());
    const double width = sigmas[k % sigmas.size()];
    const std::int64_t order = options.order[k % options.order.size()];
    const bool is_sound =
        width >= 0 && options.truncate >= 0 && width * options.truncate <= most_radius;
    if (!is_sound || order < 0 || order > most_order)
      fail<ArgumentError>(
          "{}: sigma times truncate must be from 0 to {}, and the order from 0 to {}", caller,
          most_radius, most_order);
    is_derivative |= order > 0;
    if (width <= 1e-15) continue;
    const std::int64_t radius = std::lround(options.truncate * width);
    runtime::charge(100 * static_cast<double>(radius), 32 * static_cast<double>(radius));
    result = weighted(extended(result, axis, radius, radius, {options.mode, options.cval}), axis,
                      gaussian_weights(width, order, radius));
  }
  return is_derivative ? in_place_of(x, result) : rounded_to(result, x.dtype());
}

// Narrow integers are added exactly, and more of them fit a register.
Array uniform_filter(const Array& x, const Shape& size, const FilterOptions& options) {
  constexpr std::string_view caller = "ndimage.uniform_filter";
  const Shape box = box_of(caller, x, size, options.axes);
  const double count = std::accumulate(box.begin(), box.end(), 1.0, std::multiplies<>());
  const bool is_small =
      x.dtype() == uint8 && count <= 257 && (options.mode != Border::constant || options.cval == 0);
  const Array values = is_small ? astype(x, uint16) : as_floats(caller, x);
  const Array totals = over_box(jit::Op::add, values, box, {options.mode, options.cval});
  return rounded_to(as_floats(caller, totals) / count, x.dtype());
}

Array sobel(const Array& x, Integer axis, const FilterOptions& options) {
  constexpr std::string_view caller = "ndimage.sobel";
  const int along = jit::checked_axis(caller, axis, x.ndim());
  const Shape axes = jit::checked_axes(caller, options.axes, x.ndim());
  Array result =
      by_three(with_headroom(caller, x, std::pow(4.0, axes.size())), along, {-1, 0, 1}, options);
  for (const std::int64_t other : axes) {
    if (other != along) result = by_three(result, static_cast<int>(other), {1, 2, 1}, options);
  }
  return in_place_of(x, result);
}

Array laplace(const Array& x, const FilterOptions& options) {
  constexpr std::string_view caller = "ndimage.laplace";
  const Shape axes = jit::checked_axes(caller, options.axes, x.ndim());
  const Array values = with_headroom(caller, x, 4.0 * axes.size() + 1);
  Array total = zeros_like(values);
  for (const std::int64_t axis : axes)
    total = total + by_three(values, static_cast<int>(axis), {1, -2, 1}, options);
  return in_place_of(x, total);
}

Array bilateral_filter(const Array& x, Integer size, double sigma_color, double sigma_space,
                       const BilateralOptions& options) {
  constexpr std::string_view caller = "ndimage.bilateral_filter";
  constexpr std::int64_t most_size = 65;
  check_image(caller, x);
  const bool is_sound = sigma_color > 0 && sigma_space > 0;
  if (size < 1 || size > most_size || !is_sound)
    fail<ArgumentError>("{}: the size must be from 1 to {}, and the sigmas above 0", caller,
                        most_size);
  const std::int64_t radius = size / 2;
  const Shape window = {2 * radius + 1, 2 * radius + 1};
  const Array centre = as_floats(caller, x);
  const Array roomy = with_room_for(centre, window, {options.mode, options.cval});
  Shape channels;
  for (int axis = 2; axis < x.ndim(); ++axis) channels.push_back(axis);
  Array total = centre;
  Array weights = ones({}, centre.dtype(), x.device());
  for (std::int64_t down = -radius; down <= radius; ++down) {
    for (std::int64_t across = -radius; across <= radius; ++across) {
      const std::int64_t away = down * down + across * across;
      if (away == 0 || away > radius * radius) continue;
      const Array other = neighbour(roomy, window, {radius + down, radius + across});
      const Array apart = x.ndim() == 2
                              ? other - centre
                              : sum(abs(other - centre), {.axis = channels, .keepdims = true});
      const Array weight = exp(square(apart) * (-0.5 / sigma_color / sigma_color) -
                               0.5 * static_cast<double>(away) / sigma_space / sigma_space);
      total = total + weight * other;
      weights = weights + weight;
    }
  }
  return rounded_to(total / weights, x.dtype());
}

}  // namespace ingot::ndimage

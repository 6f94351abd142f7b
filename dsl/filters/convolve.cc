// The public convolutions, whose long kernels go through the Fourier transform.
#include <ingot/control.h>
#include <ingot/elementwise.h>
#include <ingot/fft.h>
#include <ingot/reductions.h>

#include <bit>

#include "dsl/core/history.h"
#include "dsl/numerics/convolution.h"
#include "dsl/ops/along.h"
#include "dsl/ops/known.h"
#include "dsl/ops/matrices.h"
#include "jit/support/types.h"

namespace ingot {
namespace {

constexpr std::int64_t least_taps = 256;
constexpr std::int64_t least_products = 1 << 21;

/// The first length from `least` that is 4, 5 or 6 times a power of two.
std::int64_t quick_length(std::int64_t least) {
  const auto power = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
  for (const std::int64_t length : {power / 8 * 5, power / 8 * 6}) {
    if (length >= least) return length;
  }
  return power;
}

/// Overlap and save: blocks of a few times the kernel's size are transformed, and the part of each
/// that did not wrap round is kept. So an error depends only on the elements nearby.
Array through_transforms(const Array& x, const Array& weights) {
  const int rank = weights.ndim();
  const int first = x.ndim() - rank;
  Shape lengths;
  Shape steps;
  Shape places;
  std::vector<PadWidths::Pair> filling(first, {0, 0});
  for (int k = 0; k < rank; ++k) {
    const std::int64_t extent = x.shape()[first + k];
    const std::int64_t reach = weights.shape()[k] - 1;
    lengths.push_back(quick_length(std::min(extent, (rank == 1 ? 8 : 4) * (reach + 1))));
    steps.push_back(lengths[k] - reach);
    places.push_back(extent - reach);
    filling.emplace_back(0, jit::ceil_divide(places[k], steps[k]) * steps[k] - places[k]);
  }
  const Array whole = pad(x, filling);
  dsl::View blocks(whole);
  for (int axis = 0; axis < first; ++axis) blocks.keep_axis(axis);
  for (int k = 0; k < rank; ++k)
    blocks.add_axis(first + k, jit::ceil_divide(places[k], steps[k]), steps[k]);
  for (int k = 0; k < rank; ++k) blocks.add_axis(first + k, lengths[k]);
  const Array spectra =
      fft::rfftn(blocks.build(), {lengths}) * conj(fft::rfftn(weights, {lengths}));
  const Array sums = fft::irfftn(spectra, {lengths});

  dsl::View kept(sums);
  Shape shape = dsl::batch_of(x, rank);
  for (int axis = 0; axis < first; ++axis) kept.keep_axis(axis);
  for (int k = 0; k < rank; ++k) {
    kept.keep_axis(first + k);
    kept.add_axis(first + rank + k, steps[k]);
    shape.push_back(sums.shape()[first + k] * steps[k]);
  }
  Array result = reshape(kept.build(), shape);
  for (int k = 0; k < rank; ++k) result = dsl::slice_along(result, first + k, 0, places[k]);
  return result;
}

/// A transform would spread a NaN or an infinity, or make one from a large number.
Array by_the_quicker_way(const Array& x, const Array& weights) {
  double places = 1;
  for (int axis = -x.ndim(); axis < 0; ++axis)
    places *= static_cast<double>(x.shape()[axis] -
                                  (-axis <= weights.ndim() ? weights.shape()[axis] - 1 : 0));
  const auto taps = static_cast<double>(weights.size());
  if (!jit::is_float(x.dtype()) || taps < least_taps || places * taps < least_products ||
      places * taps < least_taps * static_cast<double>(x.size()) / 2 || weights.ndim() > 3)
    return dsl::window_products(x, weights);
  const auto size_of = [](const Array& each) { return max(abs(dsl::detached(each))) + 1; };
  const double room = jit::float_format(x.dtype()).largest / (0x1p16 * taps * taps * taps);
  const Array is_safe = size_of(x) * size_of(weights) < room;
  const auto quickly = [&] { return through_transforms(x, weights); };
  const auto directly = [&] { return dsl::window_products(x, weights); };
  if (dsl::has_values(is_safe)) return is_safe.item<bool>() ? quickly() : directly();
  return cond(is_safe, quickly, directly);
}

}  // namespace

Array convolve(const Array& x, const Array& kernel, const ConvolveOptions& options) {
  return dsl::filter("convolve", x, kernel, options, false, by_the_quicker_way);
}

Array correlate(const Array& x, const Array& kernel, const ConvolveOptions& options) {
  return dsl::filter("correlate", x, kernel, options, true, by_the_quicker_way);
}

}  // namespace ingot

// Windows, the filters that are designed from them, and the short-time transform.
#include <ingot/creation.h>
#include <ingot/fft.h>
#include <ingot/filters.h>
#include <ingot/formulas.h>
#include <ingot/manipulation.h>
#include <ingot/reductions.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "dsl/ops/accumulation.h"
#include "dsl/ops/known.h"
#include "dsl/ops/matrices.h"
#include "dsl/ops/view.h"

namespace ingot {
namespace {

using std::numbers::pi;

Array sum_of_cosines(const Array& t, std::initializer_list<double> weights) {
  Array total = zeros_like(t);
  for (int k = 0; const double weight : weights) total = total + weight * cos(t * (pi * k++));
  return total;
}

/// The modified Bessel function of order 0 by its series, at the roots of numbers up to `most`.
Array bessel(const Array& squares, double most) {
  Array total = ones_like(squares);
  for (int k = 20 + static_cast<int>(most); k > 0; --k) total = 1 + total * squares / (4.0 * k * k);
  return total;
}

/// `t` goes from -1 to 1, which is so many samples each way.
Array taper(Taper kind, const Array& t, double samples, std::optional<double> parameter) {
  constexpr double most_beta = 80;
  const double value = parameter.value_or(kind == Taper::tukey ? 0.5 : -1);
  const bool is_sound = kind == Taper::kaiser  ? value >= 0 && value <= most_beta
                        : kind == Taper::tukey ? value >= 0
                                               : value > 0;
  if (kind >= Taper::tukey ? !is_sound : parameter.has_value())
    fail<ArgumentError>(
        "get_window: tukey takes a parameter of 0 or more, kaiser one from 0 to {}, gaussian one "
        "above 0, and the others none",
        most_beta);
  switch (kind) {
    case Taper::boxcar: break;
    case Taper::bartlett: return 1 - abs(t);
    case Taper::hann: return sum_of_cosines(t, {0.5, 0.5});
    case Taper::hamming: return sum_of_cosines(t, {0.54, 0.46});
    case Taper::blackman: return sum_of_cosines(t, {0.42, 0.5, 0.08});
    case Taper::blackmanharris: return sum_of_cosines(t, {0.35875, 0.48829, 0.14128, 0.01168});
    case Taper::gaussian: return exp(-0.5 * square(t * (samples / value)));
    case Taper::kaiser:
      return bessel(value * value * (1 - t * t), value) /
             bessel(asarray(value * value, t.dtype(), t.device()), value);
    case Taper::tukey:
      if (value > 0)
        return sum_of_cosines(maximum((abs(t) - 1) / std::min(value, 1.0) + 1, 0), {0.5, 0.5});
  }
  return ones_like(t);
}

struct Frames {
  Frames(std::string_view caller, const StftOptions& options, const Array& x, std::int64_t usual) {
    size = options.nperseg.value_or(options.window ? options.window->size() : usual);
    const std::int64_t overlap = options.noverlap.value_or(size / 2);
    length = options.nfft.value_or(size);
    if (size < 1 || size > INT32_MAX || overlap < 0 || overlap >= size || length < size)
      fail<ArgumentError>(
          "{}: noverlap ({}) must be from 0 up to nperseg ({}), and nfft ({}) at least that",
          caller, overlap, size, length);
    if (options.window && options.window->shape() != Shape(size))
      fail<ShapeError>("{}: a window of shape {} is not a list of {}", caller,
                       to_string(options.window->shape()), size);
    hop = size - overlap;
    const DType type =
        jit::part_type(dsl::widened(astype(x, dsl::fraction_type(x.dtype()))).dtype());
    window = options.window ? dsl::converted(caller, *options.window, type)
                            : get_window(Taper::hann, size, {.dtype = type, .device = x.device()});
  }

  /// Adds each row of the last two axes in at its place.
  [[nodiscard]] Array overlapped(const Array& rows) const {
    const std::int64_t count = rows.shape()[-2];
    const Array empty = zeros(dsl::joined(dsl::batch_of(rows), (count - 1) * hop + size),
                              rows.dtype(), rows.device());
    dsl::View view(empty);
    for (int axis = 0; axis + 1 < empty.ndim(); ++axis) view.keep_axis(axis);
    view.repeat_axis(count);
    view.repeat_axis(size);
    view.index_with(empty.ndim() - 1, expand_dims(arange(count, int64, rows.device()) * hop, 1) +
                                          arange(size, int64, rows.device()));
    return view.scatter(jit::Op::add, rows)(ellipsis,
                                            Slice{size / 2, empty.shape()[-1] - size / 2});
  }

  std::int64_t size;
  std::int64_t hop;
  std::int64_t length;
  Array window;
};

}  // namespace

Array get_window(Taper window, Integer n, const TaperOptions& options) {
  jit::check_shape("get_window", Shape(std::int64_t{n}));
  if (!jit::is_float(options.dtype))
    fail<TypeError>("get_window: the dtype must be floating, not {}", to_string(options.dtype));
  const double half = static_cast<double>(n - (n > 1 && options.fftbins ? 0 : 1)) / 2;
  const Array steps =
      arange(std::int64_t{n}, options.dtype == float64 ? float64 : float32, options.device);
  const Array values = taper(window, (steps - half) / std::max(half, 0.5), half, options.parameter);
  return astype(n == 1 ? ones_like(values) : values, options.dtype);
}

Array firwin(Integer numtaps, const Array& cutoff, const FirwinOptions& options) {
  constexpr std::int64_t most_cutoffs = 1000;
  dsl::check_ordered("firwin", cutoff);
  if (numtaps < 1 || cutoff.ndim() > 1 || cutoff.size() < 1 || cutoff.size() > most_cutoffs)
    fail<ArgumentError>("firwin: takes at least one tap, and from 1 to {} cutoffs", most_cutoffs);
  std::vector<double> edges = (astype(cutoff, float64) * (2 / options.fs)).to_vector<double>();
  edges.insert(edges.begin(), 0);
  edges.push_back(1);
  if (std::ranges::adjacent_find(edges, std::not_fn(std::less<>())) != edges.end())
    fail<ArgumentError>("firwin: the cutoffs must ascend, between 0 and half of fs");
  if (!options.pass_zero) edges.erase(edges.begin());
  if (edges.size() % 2 == 0 && numtaps % 2 == 0)
    fail<ArgumentError>("firwin: a filter that passes half of fs needs an odd number of taps");
  const Array t = arange(std::int64_t{numtaps}, float64, cutoff.device()) -
                  static_cast<double>(numtaps - 1) / 2;
  Array ideal = zeros_like(t);
  for (std::size_t k = 0; k + 1 < edges.size(); k += 2)
    ideal = ideal + edges[k + 1] * sinc(edges[k + 1] * t) - edges[k] * sinc(edges[k] * t);
  const Array weights = ideal * get_window(options.window, numtaps,
                                           {false, options.parameter, float64, cutoff.device()});
  // The gain is 1 in the middle of the first band, or at an end that the band reaches.
  const double frequency = edges[0] == 0 ? 0 : edges[1] == 1 ? 1 : (edges[0] + edges[1]) / 2;
  return weights / sum(weights * cos(t * (pi * frequency)));
}

Array stft(const Array& x, const StftOptions& options) {
  dsl::check_ordered("stft", x);
  if (x.ndim() == 0 || x.shape()[-1] == 0)
    fail<ShapeError>("stft: shape {} has no samples", to_string(x.shape()));
  const Frames frames("stft", options, x, 256);
  const std::int64_t margin = frames.size / 2;
  const std::int64_t rest = x.shape()[-1] + 2 * margin - frames.size;
  std::vector<PadWidths::Pair> widths(x.ndim(), {0, 0});
  widths.back() = {margin, margin + jit::ceil_divide(rest, frames.hop) * frames.hop - rest};
  const Array all =
      sliding_window_view(pad(astype(x, frames.window.dtype()), widths), frames.size, {-1});
  const Array tapered =
      all(ellipsis, Slice{{}, {}, frames.hop}, Slice{}) * (frames.window / sum(frames.window));
  return matrix_transpose(fft::rfft(tapered, {frames.length}));
}

Array istft(const Array& z, const StftOptions& options) {
  if (z.ndim() < 2 || z.shape()[-1] == 0)
    fail<ShapeError>("istft: shape {} is not (..., frequency, frame)", to_string(z.shape()));
  const Frames frames("istft", options, z, 2 * (z.shape()[-2] - 1));
  if (z.shape()[-2] != frames.length / 2 + 1)
    fail<ShapeError>("istft: transforms of {} samples do not have {} frequencies; give nfft",
                     frames.length, z.shape()[-2]);
  const Array rows =
      fft::irfft(matrix_transpose(z), {frames.length})(ellipsis, Slice{0, frames.size});
  const Array weights =
      frames.overlapped(broadcast_to(square(frames.window), {z.shape()[-1], frames.size}));
  if (dsl::has_values(weights) && any(weights < 1e-10).item<bool>())
    fail<ArgumentError>("istft: the windows leave some samples out; let them overlap more");
  return frames.overlapped(rows * (frames.window * sum(frames.window))) / weights;
}

}  // namespace ingot

// These have the names and the meanings of SciPy's `signal`. Each works along one axis, and the
// others are a batch.
#pragma once

#include <ingot/array.h>

#include <optional>

namespace ingot {

/// Filters by the difference equation `a[0] y[n] = b[0] x[n] + b[1] x[n - 1] + ... - a[1] y[n - 1]
/// - ...`, from rest. With one number for `a` it is a FIR filter.
Array lfilter(const Array& b, const Array& a, const Array& x, Integer axis = -1);
/// Filters by sections of the second order, one after another. Each row has a `b` and an `a`.
Array sosfilt(const Array& sos, const Array& x, Integer axis = -1);
/// `lfilter` forward and then backward, which shifts nothing. It extends each end by its point
/// reflection, and starts in a steady state.
Array filtfilt(const Array& b, const Array& a, const Array& x, Integer axis = -1);

enum class Taper : std::uint8_t {
  boxcar,
  bartlett,
  hann,
  hamming,
  blackman,
  blackmanharris,
  tukey,
  kaiser,
  gaussian
};

/// \positional fftbins
struct TaperOptions {
  /// Makes it periodic, for spectra. Otherwise it is symmetric, for the design of filters.
  bool fftbins = true;
  /// Tukey's alpha, which is 0.5 by default, Kaiser's beta, or the Gaussian's deviation.
  std::optional<double> parameter = {};
  DType dtype = float64;
  std::optional<Device> device = {};
};
/// A window of so many samples.
Array get_window(Taper window, Integer n, const TaperOptions& options = {});

struct FirwinOptions {
  Taper window = Taper::hamming;
  std::optional<double> parameter = {};
  /// Whether the band from 0 up to the first cutoff passes.
  bool pass_zero = true;
  /// The rate of the samples.
  double fs = 2;
};
/// The weights of a FIR filter whose bands pass and stop by turns, at cutoffs that ascend from 0 to
/// half the rate. It evaluates them.
Array firwin(Integer numtaps, const Array& cutoff, const FirwinOptions& options = {});

/// \positional nperseg noverlap nfft
struct StftOptions {
  /// The samples of a frame: by default the window's, or 256.
  std::optional<Integer> nperseg = {};
  /// Those that it shares with the next: by default half.
  std::optional<Integer> noverlap = {};
  /// The length of each transform, if that is longer than a frame.
  std::optional<Integer> nfft = {};
  /// By default a periodic Hann window.
  std::optional<Array> window = {};
};
/// The short-time transform along the last axis of a real signal, with the axes (..., frequency,
/// frame). The first frame is centred on the first sample.
Array stft(const Array& x, const StftOptions& options = {});
/// The inverse of `stft`, with the zeros that filled its last frame.
Array istft(const Array& z, const StftOptions& options = {});

struct SplineOptions {
  /// Makes the ends straight. Otherwise the first two pieces are one cubic, and so are the last.
  bool natural = false;
};
/// SciPy's `CubicSpline` through the points (`xp`, `fp`), at `x`. The `xp` must ascend.
Array cubic_spline(const Array& x, const Array& xp, const Array& fp,
                   const SplineOptions& options = {});

}  // namespace ingot

// These are the array API standard's transforms, which take n log n steps for any length. Floats of
// up to 32 bits give single precision, and every other type double.
#pragma once

#include <ingot/array.h>
#include <ingot/views.h>

#include <optional>

namespace ingot::fft {

/// Which direction is divided by the length. With `ortho` each is divided by its square root.
enum class Norm : std::uint8_t { backward, ortho, forward };

/// \positional n axis norm
struct Options {
  /// The length of the signal, to which the axis is cut or padded with zeros.
  std::optional<Integer> n = {};
  Integer axis = -1;
  Norm norm = Norm::backward;
};

/// The discrete Fourier transform along an axis.
Array fft(const Array& x, const Options& options = {});
/// The inverse of `fft`.
Array ifft(const Array& x, const Options& options = {});
/// The `n / 2 + 1` frequencies of a real signal that are not negative.
Array rfft(const Array& x, const Options& options = {});
/// The inverse of `rfft`. By default `n` is even.
Array irfft(const Array& x, const Options& options = {});
/// The real spectrum of a Hermitian signal, of which `x` is the first half.
Array hfft(const Array& x, const Options& options = {});
/// The inverse of `hfft`.
Array ihfft(const Array& x, const Options& options = {});

/// \positional s axes norm
struct AxesOptions {
  /// A length for each axis. -1 keeps the axis's own.
  std::optional<Shape> s = {};
  /// By default all of them, or with `s` as many of the last.
  Axes axes = {};
  Norm norm = Norm::backward;
};

/// `fft` along several axes.
Array fftn(const Array& x, const AxesOptions& options = {});
/// The inverse of `fftn`.
Array ifftn(const Array& x, const AxesOptions& options = {});
/// `fftn` of a real signal, with the last of the axes halved.
Array rfftn(const Array& x, const AxesOptions& options = {});
/// The inverse of `rfftn`.
Array irfftn(const Array& x, const AxesOptions& options = {});

/// \positional d
struct FrequencyOptions {
  /// The spacing of the samples.
  double d = 1;
  DType dtype = float64;
  std::optional<Device> device = {};
};

/// The frequency of each element of `fft`, for `n` samples.
Array fftfreq(Integer n, const FrequencyOptions& options = {});
/// The frequency of each element of `rfft`, for `n` samples.
Array rfftfreq(Integer n, const FrequencyOptions& options = {});

/// \positional axes
struct ShiftOptions {
  Axes axes = {};
};

/// Moves the zero frequency to the middle.
Array fftshift(const Array& x, const ShiftOptions& options = {});
/// The inverse of `fftshift`.
Array ifftshift(const Array& x, const ShiftOptions& options = {});

}  // namespace ingot::fft

// The array API standard's Fourier transforms, in n log n for any length. Floats of up to 32 bits
// give single precision, and every other type double.
#pragma once

#include <ingot/array.h>
#include <ingot/views.h>

#include <optional>

namespace ingot::fft {

/// Which direction is divided by the length. With `ortho` each is divided by its square root.
enum class Norm : std::uint8_t { backward, ortho, forward };

struct Options {
  /// The length of the signal, to which the axis is cut or padded with zeros.
  std::optional<Integer> n = {};
  Integer axis = -1;
  Norm norm = Norm::backward;
};

Array fft(const Array& x, const Options& options = {});
Array ifft(const Array& x, const Options& options = {});
/// Of a real signal: the `n / 2 + 1` frequencies that are not negative.
Array rfft(const Array& x, const Options& options = {});
/// The inverse of that. By default `n` is even.
Array irfft(const Array& x, const Options& options = {});
/// The real spectrum of a Hermitian signal, of which `x` is the first half; and its inverse.
Array hfft(const Array& x, const Options& options = {});
Array ihfft(const Array& x, const Options& options = {});

struct AxesOptions {
  /// A length for each axis. -1 keeps the axis's own.
  std::optional<Shape> s = {};
  /// By default all of them, or with `s` as many of the last.
  Axes axes = {};
  Norm norm = Norm::backward;
};

// Along several axes. The real transforms halve the last of those.
Array fftn(const Array& x, const AxesOptions& options = {});
Array ifftn(const Array& x, const AxesOptions& options = {});
Array rfftn(const Array& x, const AxesOptions& options = {});
Array irfftn(const Array& x, const AxesOptions& options = {});

struct FrequencyOptions {
  /// The spacing of the samples.
  double d = 1;
  DType dtype = float64;
  std::optional<Device> device = {};
};

/// The frequency of each element of `fft`, or of `rfft`, of `n` samples.
Array fftfreq(Integer n, const FrequencyOptions& options = {});
Array rfftfreq(Integer n, const FrequencyOptions& options = {});

struct ShiftOptions {
  Axes axes = {};
};

/// Moves the zero frequency to the middle, and back.
Array fftshift(const Array& x, const ShiftOptions& options = {});
Array ifftshift(const Array& x, const ShiftOptions& options = {});

}  // namespace ingot::fft

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/fft.h>
#include <ingot/manipulation.h>

#include <cmath>

#include "dsl/ops/accumulation.h"
#include "dsl/ops/along.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/matrices.h"
#include "dsl/ops/primitives.h"

namespace ingot::fft {
namespace {

using jit::Procedure;

/// Cuts the last axis, or pads it with zeros.
Array with_length(const Array& x, std::int64_t length) {
  const int last = x.ndim() - 1;
  const std::int64_t missing = length - x.shape()[last];
  if (missing <= 0) return dsl::slice_along(x, last, 0, length);
  return dsl::join(std::array{x, zeros(dsl::shape_with(x, last, missing), x.dtype(), x.device())},
                   last);
}

/// The transforms of one call, which are scaled together at the end.
class Transforms {
 public:
  Transforms(std::string_view caller, Array x) : caller_(caller), x_(std::move(x)) {}

  Transforms& along(Procedure procedure, std::int64_t given_axis, std::optional<std::int64_t> n) {
    const int axis = jit::checked_axis(caller_, given_axis, x_.ndim());
    const std::int64_t extent = x_.shape()[axis];
    const std::int64_t length =
        n.value_or(procedure == Procedure::irfft ? 2 * (extent - 1) : extent);
    if (length < 1)
      fail<ShapeError>("{}: the length along axis {} is {}, and must be at least 1", caller_, axis,
                       length);
    jit::check_shape(caller_, dsl::shape_with(x_, axis, length));
    if (procedure == Procedure::rfft && jit::is_complex(x_.dtype()))
      fail<TypeError>("{}: takes a real array, not {}; use fft, or take real() first", caller_,
                      to_string(x_.dtype()));

    const DType complex = result_type(dsl::fraction_type(x_.dtype()), complex64);
    const DType from = procedure == Procedure::rfft ? jit::part_type(complex) : complex;
    const DType to = procedure == Procedure::irfft ? jit::part_type(complex) : complex;
    const bool is_last = axis == x_.ndim() - 1;
    Array rows = with_length(is_last ? x_ : moveaxis(x_, axis, -1),
                             procedure == Procedure::irfft ? length / 2 + 1 : length);
    if (rows.dtype() != from) rows = astype(rows, from);
    const Shape shape =
        dsl::joined(dsl::batch_of(rows, 1), procedure == Procedure::rfft ? length / 2 + 1 : length);
    rows = rows.size() == 0 ? zeros(shape, to, rows.device())
                            : dsl::call_library(procedure, {rows}, to, shape);
    x_ = is_last ? rows : moveaxis(rows, -1, axis);
    count_ *= static_cast<double>(length);
    return *this;
  }

  /// `divided` is the norm under which this direction is divided by the length.
  [[nodiscard]] Array finish(Norm norm, Norm divided) const {
    if (norm != divided && norm != Norm::ortho) return dsl::as_value(x_);
    const double factor = 1 / (norm == Norm::ortho ? std::sqrt(count_) : count_);
    return jit::is_complex(x_.dtype()) ? dsl::make_complex(real(x_) * factor, imag(x_) * factor)
                                       : x_ * factor;
  }

 private:
  std::string_view caller_;
  Array x_;
  double count_ = 1;
};

Array along_one(std::string_view caller, Procedure procedure, const Array& x,
                const Options& options, Norm divided) {
  return Transforms(caller, x)
      .along(procedure, options.axis, options.n)
      .finish(options.norm, divided);
}

/// `last` transforms the last of the axes.
Array along_several(std::string_view caller, Procedure last, const Array& x,
                    const AxesOptions& options) {
  Shape axes = options.axes.list();
  for (int k = options.s ? options.s->size() : x.ndim(); options.axes.all() && k > 0; --k)
    axes.push_back(-k);
  if (options.s && options.s->size() != axes.size())
    fail<ShapeError>("{}: the lengths {} and the axes {} differ in number", caller,
                     to_string(*options.s), to_string(axes));
  const bool is_real = last == Procedure::rfft || last == Procedure::irfft;
  if (is_real && axes.empty()) fail<ShapeError>("{}: there is no axis to transform", caller);
  const bool forward = last == Procedure::fft || last == Procedure::rfft;

  const DType complex = result_type(dsl::fraction_type(x.dtype()), complex64);
  Transforms transforms(caller, axes.empty() ? astype(x, complex) : x);
  for (int step = 0; step < axes.size(); ++step) {
    const int k = last == Procedure::irfft ? step : axes.size() - 1 - step;
    std::optional<std::int64_t> length;
    if (options.s)
      length = (*options.s)[k] == -1 ? x.shape()[jit::checked_axis(caller, axes[k], x.ndim())]
                                     : (*options.s)[k];
    transforms.along(k == axes.size() - 1 ? last
                     : forward            ? Procedure::fft
                                          : Procedure::ifft,
                     axes[k], length);
  }
  return transforms.finish(options.norm, forward ? Norm::forward : Norm::backward);
}

Array frequencies(std::string_view caller, std::int64_t n, bool halved,
                  const FrequencyOptions& options) {
  if (n < 1) fail<ShapeError>("{}: the length is {}, and must be at least 1", caller, n);
  if (!jit::is_float(options.dtype))
    fail<TypeError>("{}: {} is not a real floating type", caller, to_string(options.dtype));
  const Array k = arange(halved ? n / 2 + 1 : n, int64, options.device);
  const Array cycles = astype(halved ? k : select(k > (n - 1) / 2, k - n, k),
                              options.dtype == float64 ? float64 : float32);
  return astype(cycles * (1 / (static_cast<double>(n) * options.d)), options.dtype);
}

Array shifted(std::string_view caller, const Array& x, const Axes& given, int direction) {
  const Shape axes = jit::checked_axes(caller, given, x.ndim());
  Shape shifts = dsl::extents_along(x, axes);
  for (std::int64_t& shift : shifts) shift = direction * (shift / 2);
  return roll(x, shifts, {.axis = axes});
}

}  // namespace

Array fft(const Array& x, const Options& options) {
  return along_one("fft", Procedure::fft, x, options, Norm::forward);
}
Array ifft(const Array& x, const Options& options) {
  return along_one("ifft", Procedure::ifft, x, options, Norm::backward);
}
Array rfft(const Array& x, const Options& options) {
  return along_one("rfft", Procedure::rfft, x, options, Norm::forward);
}
Array irfft(const Array& x, const Options& options) {
  return along_one("irfft", Procedure::irfft, x, options, Norm::backward);
}
Array hfft(const Array& x, const Options& options) {
  return along_one("hfft", Procedure::irfft, conj(x), options, Norm::forward);
}
Array ihfft(const Array& x, const Options& options) {
  return conj(along_one("ihfft", Procedure::rfft, x, options, Norm::backward));
}

Array fftn(const Array& x, const AxesOptions& options) {
  return along_several("fftn", Procedure::fft, x, options);
}
Array ifftn(const Array& x, const AxesOptions& options) {
  return along_several("ifftn", Procedure::ifft, x, options);
}
Array rfftn(const Array& x, const AxesOptions& options) {
  return along_several("rfftn", Procedure::rfft, x, options);
}
Array irfftn(const Array& x, const AxesOptions& options) {
  return along_several("irfftn", Procedure::irfft, x, options);
}

Array fftfreq(Integer n, const FrequencyOptions& options) {
  return frequencies("fftfreq", n, false, options);
}
Array rfftfreq(Integer n, const FrequencyOptions& options) {
  return frequencies("rfftfreq", n, true, options);
}

Array fftshift(const Array& x, const ShiftOptions& options) {
  return shifted("fftshift", x, options.axes, 1);
}
Array ifftshift(const Array& x, const ShiftOptions& options) {
  return shifted("ifftshift", x, options.axes, -1);
}

}  // namespace ingot::fft

// Fourier transforms of rows. Without FFTW they go to KISS FFT, in double precision.
#include <algorithm>
#include <bit>
#include <cstring>
#include <kissfft/kissfft.hh>
#include <numbers>

#include "backends/host/families.h"
#include "backends/host/fftw.h"
#include "backends/host/thread_pool.h"
#include "jit/support/types.h"

namespace ingot::host {
namespace {

using Complex = std::complex<double>;
using jit::Procedure;

bool is_smooth(std::int64_t length) {
  for (const int factor : {2, 3, 5}) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

/// The forward transform. KISS FFT takes quadratic time on other factors than 2, 3 and 5, so such a
/// length becomes a convolution, by Bluestein's identity j k = (j^2 + k^2 - (k - j)^2) / 2.
class AnyLength {
 public:
  explicit AnyLength(std::int64_t length)
      : length_(length), padded_(padded_length(length)), kiss_(padded_, false) {
    if (padded_ == length) return;
    std::vector<Complex> filter(padded_);
    for (std::int64_t k = 0, square = 0; k < length;
         square = (square + 2 * k++ + 1) % (2 * length)) {
      chirp_.push_back(std::polar(
          1.0, -std::numbers::pi * static_cast<double>(square) / static_cast<double>(length)));
      filter[k] = filter[(padded_ - k) % padded_] = conj(chirp_[k]) / static_cast<double>(padded_);
    }
    response_.resize(padded_);
    kiss_.transform(filter.data(), response_.data());
  }

  /// The elements that each argument of `run` must have room for.
  [[nodiscard]] std::int64_t room() const { return padded_; }

  /// Overwrites `from`.
  void run(Complex* from, Complex* to) const {
    if (length_ == 1) return void(*to = *from);
    if (chirp_.empty()) return kiss_.transform(from, to);
    for (std::int64_t k = 0; k < padded_; ++k) from[k] = k < length_ ? from[k] * chirp_[k] : 0;
    kiss_.transform(from, to);
    for (std::int64_t k = 0; k < padded_; ++k) from[k] = conj(to[k] * response_[k]);
    kiss_.transform(from, to);
    for (std::int64_t k = 0; k < length_; ++k) to[k] = conj(to[k]) * chirp_[k];
  }

 private:
  static std::int64_t padded_length(std::int64_t length) {
    if (is_smooth(length)) return length;
    std::int64_t padded = 2 * length - 1;
    while (!is_smooth(padded)) ++padded;
    return padded;
  }

  std::int64_t length_;
  std::int64_t padded_;
  kissfft<double> kiss_;
  std::vector<Complex> chirp_;
  std::vector<Complex> response_;
};

/// An inverse transform is the forward one between two conjugations.
template <class Real>
class Kiss final : public Transform {
 public:
  explicit Kiss(const jit::LibraryCall& call)
      : procedure_(call.procedure), length_(transform_length(call)), forward_(length_) {}

  void run(const void* from, void* to, void* scratch) const override {
    auto* const before = static_cast<Complex*>(scratch);
    Complex* const after = before + forward_.room();
    for (std::int64_t k = 0; k < length_; ++k) before[k] = element(from, k);
    forward_.run(before, after);
    const std::int64_t count = procedure_ == Procedure::rfft ? length_ / 2 + 1 : length_;
    for (std::int64_t k = 0; k < count; ++k) {
      if (procedure_ == Procedure::irfft) {
        static_cast<Real*>(to)[k] = static_cast<Real>(after[k].real());
      } else {
        static_cast<std::complex<Real>*>(to)[k] =
            procedure_ == Procedure::ifft ? conj(after[k]) : after[k];
      }
    }
  }

  [[nodiscard]] std::int64_t scratch_bytes() const override {
    return 2 * forward_.room() * std::int64_t{sizeof(Complex)};
  }

 private:
  [[nodiscard]] Complex element(const void* row, std::int64_t k) const {
    const auto* const numbers = static_cast<const std::complex<Real>*>(row);
    if (procedure_ == Procedure::rfft) return static_cast<const Real*>(row)[k];
    if (procedure_ == Procedure::fft) return numbers[k];
    if (procedure_ == Procedure::irfft && (k == 0 || 2 * k == length_)) return numbers[k].real();
    return procedure_ == Procedure::irfft && 2 * k > length_ ? numbers[length_ - k]
                                                             : conj(numbers[k]);
  }

  Procedure procedure_;
  std::int64_t length_;
  AnyLength forward_;
};

std::shared_ptr<const Transform> choose_transform(const jit::LibraryCall& call) {
  if (std::unique_ptr<Transform> fast = fftw_transform(call)) return fast;
  if (jit::part_type(call.result.type) == float32) return std::make_shared<Kiss<float>>(call);
  return std::make_shared<Kiss<double>>(call);
}

}  // namespace

Body fourier_transform(const jit::LibraryCall& call) {
  return [transform = choose_transform(call)](const Problems& problems) {
    const jit::Window& in = problems.call.operands[0];
    const jit::Window& out = problems.call.result;
    const auto length = static_cast<std::uint64_t>(transform_length(problems.call));
    const double work = static_cast<double>(length * std::bit_width(length)) + 20;
    for_each_range(problems.count(), work, problems.threads,
                   [&](std::int64_t begin, std::int64_t end) {
                     const auto scratch =
                         std::make_unique_for_overwrite<std::byte[]>(transform->scratch_bytes());
                     for (std::int64_t row = begin; row < end; ++row) {
                       transform->run(static_cast<std::byte*>(problems.buffers[0]) +
                                          in.offset_of(row, 1) * jit::bytes_of(in.type),
                                      static_cast<std::byte*>(problems.buffers[1]) +
                                          out.offset_of(row, 1) * jit::bytes_of(out.type),
                                      scratch.get());
                     }
                   });
  };
}

}  // namespace ingot::host

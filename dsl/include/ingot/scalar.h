// A host number that takes part in an array expression.
#pragma once

#include <ingot/dtype.h>

#include <complex>
#include <cstdint>
#include <type_traits>

namespace ingot {

/// Any C++ number. It is weak: beside an array of its own kind it takes the array's type. Its value
/// is an argument of the kernel, so changing it never compiles.
class Scalar {
 public:
  template <class T>
    requires(std::is_integral_v<T> && sizeof(T) <= 8)
  Scalar(T value) : integer_(static_cast<std::uint64_t>(+value)) {
    if constexpr (std::is_same_v<T, bool>) {
      dtype_ = bool_;
    } else if (std::is_unsigned_v<T> && integer_ >> 63 != 0) {
      dtype_ = uint64;
    }
  }
  template <class T>
    requires std::is_floating_point_v<T> || std::is_same_v<T, Float16> ||
                 std::is_same_v<T, BFloat16>
  Scalar(T value)
      : number_(static_cast<double>(value)), dtype_(sizeof(T) <= 4 ? float32 : float64) {}
  template <class T>
  Scalar(std::complex<T> value) : number_(value), dtype_(sizeof(T) <= 4 ? complex64 : complex128) {}

  /// The type it has with no array beside it: bool, int64 (uint64 past its range), float32,
  /// float64, complex64 or complex128.
  [[nodiscard]] DType dtype() const { return dtype_; }
  /// The two's-complement bits of a bool or an integer.
  [[nodiscard]] std::uint64_t integer() const { return integer_; }
  /// The value of a floating or complex number.
  [[nodiscard]] std::complex<double> number() const { return number_; }

 private:
  std::complex<double> number_;
  std::uint64_t integer_ = 0;
  DType dtype_ = int64;
};

}  // namespace ingot

// Element types.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

namespace ingot {

enum class DType : std::uint8_t {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};
using enum DType;

/// NumPy's name for the type, such as "float32" or "bool".
[[nodiscard]] std::string_view to_string(DType dtype);
std::ostream& operator<<(std::ostream& out, DType dtype);

/// The bytes in one element.
[[nodiscard]] constexpr std::size_t itemsize(DType dtype) {
  constexpr std::uint8_t sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
  return sizes[static_cast<int>(dtype)];
}

/// The type of an operation between arrays of these two types, by NumPy 2's rules.
[[nodiscard]] DType result_type(DType a, DType b);

/// One IEEE half-precision number on the host.
struct Float16 {
  Float16() = default;
  explicit Float16(double value);
  operator float() const;
  std::uint16_t bits = 0;
};

/// One bfloat16 number on the host.
struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(double value);
  operator float() const;
  std::uint16_t bits = 0;
};

/// A C++ type that arrays can hold.
template <class T>
concept Element =
    (std::is_integral_v<T> && sizeof(T) <= 8) || std::is_same_v<T, float> ||
    std::is_same_v<T, double> || std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16> ||
    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

/// The element type that holds a `T`.
template <Element T>
inline constexpr DType dtype_of = [] {
  constexpr std::size_t size = sizeof(T);
  if (std::is_same_v<T, bool>) return bool_;
  if (std::is_same_v<T, Float16>) return float16;
  if (std::is_same_v<T, BFloat16>) return bfloat16;
  if (std::is_floating_point_v<T>) return size == 4 ? float32 : float64;
  if (!std::is_integral_v<T>) return size == 8 ? complex64 : complex128;
  constexpr int first = static_cast<int>(std::is_signed_v<T> ? int8 : uint8);
  return static_cast<DType>(first + (size > 1) + (size > 2) + (size > 4));
}();

}  // namespace ingot

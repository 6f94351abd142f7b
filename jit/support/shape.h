// Arithmetic on shapes and strides.
#pragma once

#include <ingot/shape.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "jit/support/size.h"

namespace ingot::jit {

using Extents = std::span<const std::int64_t>;

/// A number for each axis: an `int64_t` in live arrays, and a `Size` in the compiler.
template <class Number>
using PerAxis = std::conditional_t<std::is_same_v<Number, Size>, Sizes, Shape>;

/// The most elements in an array. It leaves room to count bytes, and sums of addresses, in 63 bits.
inline constexpr std::int64_t most_elements = std::int64_t{1} << 58;

inline std::int64_t element_count(Extents shape) {
  std::uint64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return static_cast<std::int64_t>(count);
}

constexpr std::int64_t ceil_divide(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// The least power of two that is `n` or more.
constexpr std::int64_t power_of_two_above(std::int64_t n) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(n)));
}

/// Refuses negative extents and shapes past `most_elements`.
void check_shape(std::string_view caller, Extents shape);

/// Widens `shape` so that `other` broadcasts to it, or returns false.
bool broadcast_into(Shape& shape, Extents other);

/// The position of an axis that may count from the end.
int checked_axis(std::string_view caller, std::int64_t axis, int rank);
/// The same for a choice of distinct axes, in the order given.
Shape checked_axes(std::string_view caller, const Axes& axes, int rank);

Strides row_major_strides(Extents shape);
bool is_row_major(Extents shape, Extents strides);
/// The same for either order.
Strides strides_in(Order order, Extents shape);
bool is_contiguous(Order order, Extents shape, Extents strides);

/// The strides that show the same memory under another shape, if there are any.
std::optional<Strides> reshaped_strides(Extents shape, Extents strides, Extents new_shape);

// The same for the compiler's sizes.
bool broadcast_into(Sizes& shape, const Sizes& other);
Sizes row_major_strides(const Sizes& shape);
bool is_row_major(const Sizes& shape, const Sizes& strides);
std::optional<Sizes> reshaped_strides(const Sizes& shape, const Sizes& strides,
                                      const Sizes& new_shape);

}  // namespace ingot::jit

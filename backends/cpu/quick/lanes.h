// What the loops of the quick path are written with.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstring>
#include <type_traits>

#include "backends/cpu/instances.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::cpu::quick {

/// Calls `visit` with so many numbers from `first` on, as one step of vector code. The calls are
/// independent, though a result may lie on an operand.
template <int width>
[[gnu::always_inline]] inline void at_once(std::int64_t first, const auto& visit) {
#pragma clang loop vectorize(assume_safety) vectorize_width(width) interleave_count(1) \
    unroll(disable)
  for (std::int64_t k = 0; k < width; ++k) [[clang::always_inline]]
    visit(first + k);
}

/// The same for each number below `count`, where `Widest` is the largest type that it works on.
template <class Widest>
[[gnu::always_inline]] inline void for_each_lane(std::int64_t count, const auto& visit) {
  constexpr int vector = 64 / sizeof(Widest);
  constexpr int several = std::min(4 * vector, 64);
  std::int64_t k = 0;
#pragma clang loop unroll(disable)
  for (; k + several <= count; k += several) at_once<several>(k, visit);
  if constexpr (vector < several) {
#pragma clang loop unroll(disable)
    for (; k + vector <= count; k += vector) at_once<vector>(k, visit);
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; k < count; ++k) [[clang::always_inline]]
    visit(k);
}

/// Calls `visitor(T{})` with the C++ type that holds a kernel's value. A bool is a byte.
template <class Visitor>
decltype(auto) visit_machine_type(DType type, const Visitor& visitor) {
  switch (type) {
    case bool_:
    case uint8: return visitor(std::uint8_t{});
    case uint16: return visitor(std::uint16_t{});
    case uint32: return visitor(std::uint32_t{});
    case uint64: return visitor(std::uint64_t{});
    case int8: return visitor(std::int8_t{});
    case int16: return visitor(std::int16_t{});
    case int32: return visitor(std::int32_t{});
    case int64: return visitor(std::int64_t{});
    case float32: return visitor(float{});
    case float64: return visitor(double{});
    default: fail<InternalError>("internal error: kernels have no {}", to_string(type));
  }
}

/// The unsigned type of an integer, whose arithmetic wraps. A float is its own.
template <class T>
using Wrapping =
    std::conditional_t<std::integral<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

/// The unsigned integer of a type's size, for code that only moves it.
template <class T>
using Bits = std::conditional_t<
    std::integral<T>, Wrapping<T>,
    std::conditional_t<sizeof(T) == sizeof(std::uint32_t), std::uint32_t, std::uint64_t>>;

template <class T>
[[gnu::always_inline]] inline T get(const void* memory, std::int64_t k) {
  T value;
  std::memcpy(&value, static_cast<const T*>(memory) + k, sizeof value);
  return value;
}

template <class T>
[[gnu::always_inline]] inline void put(void* memory, std::int64_t k, T value) {
  std::memcpy(static_cast<T*>(memory) + k, &value, sizeof value);
}

}  // namespace ingot::cpu::quick

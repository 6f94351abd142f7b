// The division of integers in the quick path's loops, by the ways of "backends/cpu/division.h".
#pragma once

#include <bit>
#include <limits>

#include "backends/cpu/quick/lanes.h"
#include "backends/cpu/small_words.h"

namespace ingot::cpu::quick {

template <class Float>
[[gnu::always_inline]] inline Float near_quotient(Float a, Float b) {
  return (a + __builtin_elementwise_copysign(Float(0.5), a)) * (1 / (b == 0 ? 1 : b));
}

/// A lane whose result is not used may hold any divisor.
template <class T>
[[gnu::always_inline]] inline T quotient_of(T a, T b) {
  if constexpr (sizeof(T) == 8) {
    return b == 0 ? 0 : std::is_signed_v<T> && b == T(-1) ? T(0 - Wrapping<T>(a)) : a / b;
  } else if constexpr (sizeof(T) == 1) {
    const auto size = [](T x) { return std::uint16_t(x < 0 ? -x : x); };
    const auto factor = std::uint16_t(float{UINT16_MAX} / float(b == 0 ? 1 : size(b)));
    const auto quotient = T(std::uint32_t{std::uint16_t(size(a) + 1)} * factor >> 16);
    return (a < 0) != (b < 0) ? T(-quotient) : quotient;
  } else {
    using Wide = std::conditional_t<sizeof(T) == 4, double, float>;
    using Whole = std::conditional_t<sizeof(T) == 4, T, std::int32_t>;
    const Wide near = near_quotient(Wide(a), Wide(b));
    return T(Whole(std::min(near, Wide(std::numeric_limits<T>::max()))));
  }
}

/// Of 64 bits. It does nothing, and says so, unless all of them are small words.
template <class T>
[[gnu::always_inline]] inline bool divide_small_words(void* out, const auto& a_at, const auto& b_at,
                                                      int count) {
  constexpr std::uint64_t limit = small_word_limit;
  constexpr std::uint64_t raise = std::is_signed_v<T> ? limit : 0;
  std::uint64_t bits = 0;
  for (int k = 0; k < count; ++k) bits |= (a_at(k) + raise) | (b_at(k) + raise);
  if (bits >= 2 * limit) return false;
  constexpr double shift = small_word_shift;
  constexpr auto shift_bits = std::bit_cast<std::uint64_t>(shift);
  const auto to_float = [](T x) { return std::bit_cast<double>(x + shift_bits) - shift; };
  for_each_lane<T>(count, [&](std::int64_t k) {
    const double near = near_quotient(to_float(a_at(k)), to_float(b_at(k)));
    put(out, k,
        std::bit_cast<std::uint64_t>(__builtin_elementwise_trunc(near) + shift) - shift_bits);
  });
  return true;
}

}  // namespace ingot::cpu::quick

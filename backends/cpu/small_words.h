// Most integers of 64 bits fit a float64 with room to spare, and can then be divided as floats.
#pragma once

#include <cstdint>

namespace ingot::cpu {

/// A small word is less than this in magnitude.
inline constexpr std::uint64_t small_word_limit = std::uint64_t{1} << 49;
/// The last bit of this float is worth 1, so adding a small word to its bits adds it to its value.
inline constexpr double small_word_shift = 0x1.8p52;

}  // namespace ingot::cpu

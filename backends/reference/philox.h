// Philox 4x32-10 on plain words, written apart from the compiler's so that each checks the other.
#pragma once

#include <array>
#include <cstdint>

namespace ingot::reference {

inline std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> x,
                                           std::array<std::uint32_t, 2> key) {
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xd2511f53} * x[0];
    const std::uint64_t second = std::uint64_t{0xcd9e8d57} * x[2];
    x = {static_cast<std::uint32_t>(second >> 32) ^ x[1] ^ (key[0] + round * 0x9e3779b9),
         static_cast<std::uint32_t>(second),
         static_cast<std::uint32_t>(first >> 32) ^ x[3] ^ (key[1] + round * 0xbb67ae85),
         static_cast<std::uint32_t>(first)};
  }
  return x;
}

}  // namespace ingot::reference

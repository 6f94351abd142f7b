// A fixed sequence of comparisons that sorts: Batcher's merge exchange, which is algorithm 5.2.2M
// of Knuth's.
#pragma once

#include <bit>
#include <cstddef>

namespace ingot::jit {

/// Calls `exchange(low, high)` for each pair of places whose elements are to be put in order.
void for_each_exchange(std::size_t count, const auto& exchange) {
  const std::size_t half = std::bit_ceil(count) / 2;
  for (std::size_t bit = half; bit > 0; bit /= 2) {
    for (std::size_t limit = 2 * half; limit > bit; limit /= 2) {
      const bool is_first = limit == 2 * half;
      const std::size_t distance = is_first ? bit : limit - bit;
      for (std::size_t k = 0; k + distance < count; ++k) {
        if (((k & bit) == 0) == is_first) exchange(k, k + distance);
      }
    }
  }
}

}  // namespace ingot::jit

// A table from addresses to small numbers that is emptied in constant time. A walk keeps its marks
// here, because other threads' walks share the nodes.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace ingot::runtime {

class PointerTable {
 public:
  void clear() {
    ++era_;
    count_ = 0;
  }

  /// The number for `key`, which starts as -1. The reference lasts until the next call.
  std::int32_t& operator[](const void* key) {
    if (2 * count_ >= cells_.size()) grow();
    const std::size_t mask = cells_.size() - 1;
    for (std::size_t at = reinterpret_cast<std::uintptr_t>(key) * 0x9e3779b97f4a7c15 >> 32;; ++at) {
      Cell& cell = cells_[at & mask];
      if (cell.era != era_) {
        cell = {key, era_, -1};
        ++count_;
      }
      if (cell.key == key) return cell.value;
    }
  }

 private:
  struct Cell {
    const void* key = nullptr;
    std::uint64_t era = 0;
    std::int32_t value = -1;
  };

  [[gnu::noinline]] void grow() {
    const std::vector<Cell> old = std::exchange(cells_, std::vector<Cell>(2 * cells_.size()));
    count_ = 0;
    for (const Cell& cell : old) {
      if (cell.era == era_) (*this)[cell.key] = cell.value;
    }
  }

  std::vector<Cell> cells_ = std::vector<Cell>(64);
  std::uint64_t era_ = 1;
  std::size_t count_ = 0;
};

}  // namespace ingot::runtime

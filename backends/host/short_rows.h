// Sorts several short rows at once, one on each lane of a vector, by a network of comparisons.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace ingot::host {

class ShortRows {
 public:
  /// With longer or fewer rows, it is faster to sort each by itself.
  static constexpr std::int64_t longest = 512;
  static constexpr std::int64_t fewest = 16;
  /// So many rows fill the lanes, whatever their keys.
  static constexpr std::int64_t together = 16;

  explicit ShortRows(std::int64_t length);

  /// The rows lie one after another, and hold unsigned integers of 16 to 128 bits.
  template <class Key>
  void sort(Key* rows, std::int64_t count) const;

  using Exchange = std::pair<std::uint16_t, std::uint16_t>;

 private:
  std::int64_t length_;
  std::vector<Exchange> exchanges_;
};

}  // namespace ingot::host

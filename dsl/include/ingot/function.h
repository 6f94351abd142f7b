// Marks C++ functions for `ingot-lift`. See docs/functions.md.
//
// It needs only the standard library, so a marked function can be compiled and called without
// Ingot.
#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>

#ifdef INGOT_LIFTING
#define INGOT_FUNCTION __attribute__((annotate("ingot_function"))) inline
#else
#define INGOT_FUNCTION inline
#endif

namespace ingot {

/// A parameter that is a whole array, to be read at any index. Every index is checked.
template <class T, int rank = 1>
class Table {
 public:
  /// Row-major memory, for a call on the host.
  template <class... Extents>
    requires(sizeof...(Extents) == rank)
  constexpr Table(const T* data, Extents... extents)
      : data_(data), extents_{static_cast<std::int64_t>(extents)...} {}

  [[nodiscard]] constexpr std::int64_t extent(int axis) const { return extents_.at(axis); }
  [[nodiscard]] constexpr std::int64_t size() const {
    std::int64_t count = 1;
    for (const std::int64_t each : extents_) count *= each;
    return count;
  }

  template <class... Indices>
    requires(sizeof...(Indices) == rank)
  constexpr T operator()(Indices... indices) const {
    std::int64_t position = 0;
    for (int axis = 0; const std::int64_t index : {static_cast<std::int64_t>(indices)...}) {
      if (index < 0 || index >= extents_[axis])
        throw std::out_of_range("ingot::Table: index out of range");
      position = position * extents_[axis++] + index;
    }
    return data_[position];
  }
  template <class Position>
    requires(rank == 1)
  constexpr T operator[](Position index) const {
    return (*this)(index);
  }

  /// For a range loop.
  [[nodiscard]] constexpr const T* begin() const
    requires(rank == 1)
  {
    return data_;
  }
  [[nodiscard]] constexpr const T* end() const
    requires(rank == 1)
  {
    return data_ + size();
  }

 private:
  const T* data_;
  std::array<std::int64_t, rank> extents_;
};

}  // namespace ingot

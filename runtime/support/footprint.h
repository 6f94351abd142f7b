// Which memory a strided array touches.
#pragma once

#include <cstdint>

#include "jit/support/shape.h"

namespace ingot::runtime {

/// A byte, named so that all the handles on one piece of memory agree.
struct Location {
  /// Null for the host's memory.
  const void* space = nullptr;
  std::int64_t address = 0;

  [[nodiscard]] Location operator+(std::int64_t bytes) const { return {space, address + bytes}; }
  friend bool operator==(const Location&, const Location&) = default;
};

/// From `begin` up to `end`.
struct Interval {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return end - begin; }
  [[nodiscard]] bool meets(Interval other) const {
    return size() > 0 && other.size() > 0 && begin < other.end && other.begin < end;
  }
};

struct Footprint {
  /// Of the element whose indices are all 0.
  Location first;
  std::int64_t element_bytes = 1;
  jit::Extents shape = {};
  jit::Extents strides = {};

  /// The addresses from its lowest byte to its highest.
  [[nodiscard]] Interval reach() const;
};

/// False only if the two share no byte. It sees that interleaved arrays, such as two columns of one
/// matrix, are apart.
bool may_overlap(const Footprint& a, const Footprint& b);

/// Whether each index of one is the same element as that index of the other.
bool is_same_view(const Footprint& a, const Footprint& b);

/// False for a broadcast or a sliding window, where two indices may share an element.
bool has_distinct_elements(jit::Extents shape, jit::Extents strides);

}  // namespace ingot::runtime

// A sort compares keys: unsigned integers in the order of the elements that they stand for.
#pragma once

#include "jit/kernel/builder.h"

namespace ingot::jit {

class SortKeys {
 public:
  /// If `reversible`, a key keeps all of its element's bits. The two zeros then have different
  /// keys, as do the NaNs, though none of them precedes its like.
  SortKeys(DType element, bool descending, bool reversible)
      : element_(element), descending_(descending), reversible_(reversible) {}

  /// The type of a key, and of an element's bits.
  [[nodiscard]] DType type() const { return integer_type(bytes_of(element_), false); }
  [[nodiscard]] Value key_of(Value bits) const;
  [[nodiscard]] Value bits_from(Value key) const;

  [[nodiscard]] Value precedes(Value a, Value b) const;
  /// A key that precedes no other.
  [[nodiscard]] std::uint64_t last() const { return descending_ ? 0 : highest(type()); }

 private:
  [[nodiscard]] std::uint64_t sign() const { return highest(type()) / 2 + 1; }
  /// How many NaNs there are of each sign.
  [[nodiscard]] std::uint64_t nans() const;
  [[nodiscard]] Value least_equal(Value key) const;

  DType element_;
  bool descending_;
  bool reversible_;
};

}  // namespace ingot::jit

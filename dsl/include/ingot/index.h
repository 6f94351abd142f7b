// What goes between the brackets in NumPy: `x[3, 1:-1:2, None, ...]` is
// `x(3, Slice{1, -1, 2}, newaxis, ellipsis)`.
#pragma once

#include <ingot/array.h>
#include <ingot/shape.h>

#include <cstdint>
#include <optional>
#include <variant>

namespace ingot {

/// `start:stop:step`. `Slice{}` is `:`, and `{}` leaves an end open: `Slice{2, {}}` is `2:`.
struct Slice {
  Slice() = default;
  Slice(std::optional<Integer> start, std::optional<Integer> stop, Integer step = 1)
      : start(start), stop(stop), step(step) {}

  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;
};

struct NewAxis {};
struct Ellipsis {};

/// Inserts an axis of extent 1.
inline constexpr NewAxis newaxis;
/// Stands for every axis that the other indices leave out.
inline constexpr Ellipsis ellipsis;

/// One entry of an index.
class Index {
 public:
  template <detail::WholeNumber T>
  Index(T position) : value_(static_cast<std::int64_t>(Integer(position))) {}
  Index(const Slice& slice) : value_(slice) {}
  Index(NewAxis /*tag*/) : value_(newaxis) {}
  Index(Ellipsis /*tag*/) : value_(ellipsis) {}
  /// Integer positions, or a bool mask.
  Index(const Array& array) : value_(array) {}

 private:
  friend struct detail::Access;

  std::variant<std::int64_t, Slice, NewAxis, Ellipsis, Array> value_;
};

}  // namespace ingot

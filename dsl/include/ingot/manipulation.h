// Joining, shifting, padding and repeating: the parts of a stencil. Each becomes index arithmetic
// inside the kernel that uses it.
#pragma once

#include <ingot/array.h>
#include <ingot/views.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

namespace ingot {

struct ConcatOptions {
  /// With `std::nullopt` the arrays are flattened first.
  std::optional<Integer> axis = 0;
};

/// Joins arrays along an axis that they have, in their common type.
Array concat(const std::vector<Array>& arrays, const ConcatOptions& options = {});

struct StackOptions {
  Integer axis = 0;
};

/// Joins arrays of one shape along a new axis, in their common type.
Array stack(const std::vector<Array>& arrays, const StackOptions& options = {});
/// A view for each position along the axis.
[[nodiscard]] std::vector<Array> unstack(const Array& x, const StackOptions& options = {});

/// Moves the elements toward the end of each axis, and those that fall off to its start. There is
/// one shift, or one for each axis. Without an axis they move through the array in row-major order.
Array roll(const Array& x, const Shape& shift, const AxisOptions& options = {});

/// How many elements to add: `2` on every side, `{1, 2}` before and after along every axis, or
/// `{{1, 2}, {0, 3}}` along each.
class PadWidths {
 public:
  using Pair = std::pair<Integer, Integer>;

  template <detail::WholeNumber T>
  PadWidths(T width) : PadWidths(width, width) {}
  PadWidths(Integer before, Integer after) : pairs_(1, Pair(before, after)) {}
  PadWidths(std::initializer_list<Pair> pairs) : pairs_(pairs) {}
  PadWidths(std::vector<Pair> pairs) : pairs_(std::move(pairs)) {}

  [[nodiscard]] const std::vector<Pair>& pairs() const { return pairs_; }

 private:
  std::vector<Pair> pairs_;
};

/// What lies beyond the ends of `a b c`.
enum class PadMode : std::uint8_t {
  constant,  ///< `0 0 | a b c | 0 0`
  edge,      ///< `a a | a b c | c c`
  reflect,   ///< `c b | a b c | b a`
  wrap,      ///< `b c | a b c | a b`
};

struct PadOptions {
  PadMode mode = PadMode::constant;
  /// For `PadMode::constant`. It takes the array's type.
  Scalar constant_values = 0;
};

/// Extends the axes. A width may be greater than its axis.
Array pad(const Array& x, const PadWidths& widths, const PadOptions& options = {});

/// Repeats the whole array along each axis. The repetitions and the axes match from the last.
Array tile(const Array& x, const Shape& repetitions);

struct RepeatOptions {
  /// Left out, the array is flattened first.
  std::optional<Integer> axis = {};
};

/// Repeats each element in place.
Array repeat(const Array& x, Integer repeats, const RepeatOptions& options = {});
/// The same with a count for each element. The counts decide the shape, so this evaluates them.
Array repeat(const Array& x, const Array& repeats, const RepeatOptions& options = {});

/// Every window of this shape along the axes, by default all of them. The result's first axes
/// choose a window, and its last move within it.
Array sliding_window_view(const Array& x, const Shape& window_shape,
                          const AxisOptions& options = {});

}  // namespace ingot

// These are the parts of a stencil. Each becomes index arithmetic inside the kernel that uses it.
#pragma once

#include <ingot/array.h>
#include <ingot/views.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

namespace ingot {

/// \positional axis
struct ConcatOptions {
  /// With no axis at all, the arrays are flattened first.
  std::optional<Integer> axis = 0;
};

/// Joins arrays along an axis that they have, in their common type.
/// \advice the arrays are one list, as in concat([a, b])
Array concat(const std::vector<Array>& arrays, const ConcatOptions& options = {});

/// \positional axis
struct StackOptions {
  Integer axis = 0;
};

/// Joins arrays of one shape along a new axis, in their common type.
/// \advice the arrays are one list, as in stack([a, b])
Array stack(const std::vector<Array>& arrays, const StackOptions& options = {});
/// A view for each position along the axis.
/// \view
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
  constant,   ///< `0 0 | a b c | 0 0`
  edge,       ///< `a a | a b c | c c`
  reflect,    ///< `c b | a b c | b a`
  wrap,       ///< `b c | a b c | a b`
  symmetric,  ///< `b a | a b c | c b`
};

/// \positional mode
struct PadOptions {
  PadMode mode = PadMode::constant;
  /// This is the value for the mode `constant`. It takes the array's type.
  Scalar constant_values = 0;
};

/// Extends the axes. `pad_width` is one width, a pair for before and after, or a pair for each
/// axis. A width may be greater than its axis.
Array pad(const Array& x, const PadWidths& pad_width, const PadOptions& options = {});

/// Repeats the whole array along each axis. The repetitions and the axes match from the last.
Array tile(const Array& x, const Shape& repetitions);

/// \positional axis
struct RepeatOptions {
  /// Left out, the array is flattened first.
  std::optional<Integer> axis = {};
};

/// Repeats each element in place. `repeats` is one count, or an array with a count for each.
Array repeat(const Array& x, Integer repeats, const RepeatOptions& options = {});
/// The same with a count for each element. The counts decide the shape, so this evaluates them.
Array repeat(const Array& x, const Array& repeats, const RepeatOptions& options = {});

/// Every window of this shape along the axes, by default all of them. The result's first axes
/// choose a window, and its last move within it.
/// \view read-only
Array sliding_window_view(const Array& x, const Shape& window_shape,
                          const AxisOptions& options = {});

}  // namespace ingot

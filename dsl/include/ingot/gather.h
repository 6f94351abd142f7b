// These read and combine at positions that arrays hold. A position out of range is an `IndexError`,
// thrown by the time the result is read.
#pragma once

#include <ingot/array.h>
#include <ingot/index.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>

namespace ingot {

/// What a position outside its axis means.
enum class IndexMode : std::uint8_t {
  raise,  ///< A negative one counts from the end; any other is an error.
  clip,   ///< The nearer end. Every negative one is the first element.
  wrap,   ///< The axis repeats in both directions.
};

/// \positional axis
struct TakeOptions {
  /// Without one, positions count the elements in row-major order.
  std::optional<Integer> axis = {};
  IndexMode mode = IndexMode::raise;
};

/// The entries at `indices` along an axis, which the axes of `indices` replace.
Array take(const Array& x, const Array& indices, const TakeOptions& options = {});

/// \positional axis
struct TakeAlongAxisOptions {
  /// With no axis at all, the array is flattened first.
  std::optional<Integer> axis = -1;
  IndexMode mode = IndexMode::raise;
};

/// Looks up each lane of `indices` in the matching lane of `x`. The other axes broadcast.
Array take_along_axis(const Array& x, const Array& indices,
                      const TakeAlongAxisOptions& options = {});

/// `x` with `value` added at the index, which is any that an update takes. A repeated position
/// counts each time, as in NumPy's `add.at`.
Array scatter_add(const Array& x, std::initializer_list<Index> indices, const Operand& value);
Array scatter_add(const Array& x, std::span<const Index> indices, const Operand& value);
Array scatter_add(const Array& x, const Index& index, const Operand& value);

/// The same as `scatter_add`, but it keeps the least of the values at each position. NaN wins.
Array scatter_min(const Array& x, std::initializer_list<Index> indices, const Operand& value);
Array scatter_min(const Array& x, std::span<const Index> indices, const Operand& value);
Array scatter_min(const Array& x, const Index& index, const Operand& value);

/// The same as `scatter_add`, but it keeps the greatest of the values at each position. NaN wins.
Array scatter_max(const Array& x, std::initializer_list<Index> indices, const Operand& value);
Array scatter_max(const Array& x, std::span<const Index> indices, const Operand& value);
Array scatter_max(const Array& x, const Index& index, const Operand& value);

/// The same as `scatter_add`, but it multiplies. The values are real.
Array scatter_prod(const Array& x, std::initializer_list<Index> indices, const Operand& value);
Array scatter_prod(const Array& x, std::span<const Index> indices, const Operand& value);
Array scatter_prod(const Array& x, const Index& index, const Operand& value);

}  // namespace ingot

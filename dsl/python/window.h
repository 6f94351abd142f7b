// Where an array's elements would lie if NumPy had made it. No memory need be there: two arrays
// share an element if their windows give it the same address.
//
//   a = zeros((4, 6))     shape (4, 6), strides (6, 1), offset 0
//   a[1:, ::2].T          shape (3, 3), strides (2, 6), offset 6
#pragma once

#include <optional>

#include "dsl/ops/indexing.h"

namespace ingot::python {

struct Window {
  /// Of complex elements.
  enum class Part : std::uint8_t { whole, real, imag };

  Shape shape;
  Strides strides;
  std::int64_t offset = 0;
  Part part = Part::whole;

  friend bool operator==(const Window&, const Window&) = default;

  /// Its axes, from the slowest in memory.
  [[nodiscard]] Shape order() const;
  [[nodiscard]] bool is_dense() const;
  /// One axis, from its lowest address to its highest.
  [[nodiscard]] Window span() const;

  /// One with gaps in the same places, and so the same reshapes that are views, but with the
  /// smallest gaps. Its elements must be distinct.
  [[nodiscard]] Window with_least_gaps() const;

  /// The same places, counted in real numbers if it is of the parts of complex ones.
  [[nodiscard]] Window without_parts() const;

  /// That of a view of its elements.
  [[nodiscard]] Window part_at(const dsl::Selection& chosen) const;

  /// An array with no memory that lies here. The library's view functions work out their windows by
  /// being applied to it.
  [[nodiscard]] Array probe(Device device) const;
  /// Of a view of the probe. Nothing if it is no view.
  [[nodiscard]] std::optional<Window> find(const Array& result) const;
};

/// With no gaps, and its axes in this order.
Window dense_window(const Shape& shape, const Shape& order);

/// The order of an elementwise result of this rank, by NumPy's rule. An axis moves inside another
/// if some operands step along both, and all of those take the shorter steps along it.
Shape common_order(std::span<const Window> operands, int rank);

// In these, `held` has the elements of `outer`, which include those of `inner`. Neither is empty.

/// Nothing if an axis of `inner` runs across several of `outer`.
std::optional<dsl::View> view_within(const Array& held, const Window& outer, const Window& inner);
/// The elements of `outer.span()`, with zeros in the gaps.
Array flattened(const Array& held, const Window& outer);

}  // namespace ingot::python

// The loops of a device that computes in the host's memory, to be called with no graph. They give
// the bits that its kernels would. Their callers set the mode of "runtime/support/float_mode.h".
#pragma once

#include <array>
#include <cstddef>

#include "jit/support/op.h"
#include "jit/support/shape.h"

namespace ingot::runtime {

/// Elements in memory. Without strides they are dense and row-major.
struct Elements {
  /// It leaves them unset, so that a table of these costs nothing to make.
  Elements() = default;
  Elements(std::byte* first, const std::int64_t* strides = nullptr)
      : first(first), strides(strides) {}

  std::byte* first;
  const std::int64_t* strides;
};

/// An op on dense real elements.
class ElementLoop {
 public:
  virtual ~ElementLoop() = default;
  /// If bit `k` of `uniforms` is set, operand `k` is one element that serves for all.
  virtual void operator()(void* out, const std::array<const void*, 3>& operands, unsigned uniforms,
                          int count) const = 0;
};

class Immediate {
 public:
  virtual ~Immediate() = default;

  /// `from` is the type of the last operand. It lasts as long as the device.
  virtual const ElementLoop& loop(jit::Op op, DType from, DType to) = 0;
  /// Copies real elements.
  virtual void move(DType type, jit::Extents shape, Elements to, Elements from) = 0;
  /// Does what a `reduce` node of the shape `kept` would, to an operand that `is_nested`. False if
  /// only a plan can tell the answer.
  virtual bool reduce(jit::Op op, DType type, jit::Extents shape, jit::Extents kept, Elements x,
                      std::byte* out) = 0;
  /// Multiplies two float matrices that are nested, as a contraction would. False unless a plan
  /// would make them one, and of one small tile.
  virtual bool multiply(DType type, std::array<std::int64_t, 3> rows_columns_terms, Elements left,
                        Elements right, std::byte* out) = 0;
};

/// Whether each axis steps over all the elements of those after it, as in a slice of a row-major
/// array. Axes that repeat do not count. What is computed from such arrays is row-major.
inline bool is_nested(jit::Extents shape, jit::Extents strides) {
  std::int64_t reach = 0;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1 || strides[axis] == 0) continue;
    if (std::abs(strides[axis]) <= reach) return false;
    reach += std::abs(strides[axis]) * (shape[axis] - 1);
  }
  return true;
}

}  // namespace ingot::runtime

// The interpreter's values: dense, row-major, and addressed by plain coordinates.
#pragma once

#include <cstring>
#include <vector>

#include "jit/graph/graph.h"
#include "jit/support/interruption.h"
#include "runtime/device/device.h"

namespace ingot::reference {

using Coordinates = std::vector<std::int64_t>;

class Tensor {
 public:
  Tensor() = default;
  Tensor(runtime::Device& device, const jit::GraphNode& node)
      : buffer(device.pool().allocate(node.bytes().value())),
        type(node.type),
        shape(jit::values_of(node.shape)) {}

  [[nodiscard]] std::byte* at(std::int64_t position) const {
    return static_cast<std::byte*>(buffer->memory()) + position * itemsize(type);
  }

  /// Extra leading coordinates, and those along axes of extent 1, are ignored: it broadcasts.
  [[nodiscard]] std::byte* at(const Coordinates& where) const {
    std::int64_t position = 0;
    for (std::size_t k = where.size() - shape.size(); const std::int64_t extent : shape) {
      position = position * extent + (extent == 1 ? 0 : where[k]);
      ++k;
    }
    return at(position);
  }

  runtime::Ref<runtime::Buffer> buffer;
  DType type = bool_;
  Coordinates shape;
};

/// Calls `visit(coordinates, position)` in row-major order.
template <class Visit>
void for_each_element(const Coordinates& shape, Visit visit) {
  Coordinates where(shape.size());
  const std::int64_t count = jit::element_count(shape);
  for (std::int64_t position = 0; position < count; ++position) {
    if (position % (1 << 16) == 1 << 15) jit::allow_interruption();
    visit(where, position);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++where[axis] < shape[axis]) break;
      where[axis] = 0;
    }
  }
}

}  // namespace ingot::reference

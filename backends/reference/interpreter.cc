#include "backends/reference/interpreter.h"

#include <array>

#include "backends/reference/scalar.h"

namespace ingot::reference {
namespace {

using jit::GraphNode;

/// Copies each element from where `source(coordinates, position)` says.
template <class Source>
void fill(const Tensor& out, Source source) {
  for_each_element(out.shape, [&](const Coordinates& where, std::int64_t position) {
    std::memcpy(out.at(position), source(where, position), itemsize(out.type));
  });
}

void read_input(const GraphNode& node, const runtime::Source& input, const Tensor& out) {
  const std::byte* base = static_cast<const std::byte*>(input.buffer->memory()) + input.byte_offset;
  fill(out, [&](const Coordinates& where, std::int64_t /*position*/) {
    std::int64_t offset = node.offset();
    for (int axis = 0; axis < node.rank(); ++axis) offset += where[axis] * node.strides()[axis];
    return base + offset * static_cast<int>(itemsize(node.type));
  });
}

void map(const GraphNode& node, const std::vector<Tensor>& operands, const Tensor& out) {
  for_each_element(out.shape, [&](const Coordinates& where, std::int64_t position) {
    std::array<const std::byte*, 3> elements = {};
    for (std::size_t k = 0; k < operands.size(); ++k) elements[k] = operands[k].at(where);
    apply(node.op, operands.back().type, node.type, {elements.data(), operands.size()},
          out.at(position));
  });
}

/// Where a view at these coordinates reads its source.
Coordinates viewed(jit::ViewAttributes view, const Coordinates& where) {
  Coordinates source(view.starts().begin(), view.starts().end());
  for (std::size_t k = 0; k < where.size(); ++k) {
    if (view.step(k) != 0) source[view.axis(k)] += view.step(k) * where[k];
  }
  return source;
}

}  // namespace

void evaluate(const GraphNode& node, const std::vector<Tensor>& operands,
              const runtime::Arguments& arguments, const Tensor& out) {
  std::int64_t count = 0;
  switch (node.kind) {
    case jit::NodeKind::input: return read_input(node, arguments.inputs[node.slot()], out);
    case jit::NodeKind::scalar:
      return fill(out, [&](auto&&...) { return &arguments.scalars[node.attributes[0]]; });
    case jit::NodeKind::iota:
      return fill(out,
                  [&](const Coordinates&, std::int64_t position) { return &(count = position); });
    case jit::NodeKind::map: return map(node, operands, out);
    case jit::NodeKind::view:
      return fill(out, [&](const Coordinates& where, std::int64_t) {
        return operands[0].at(viewed({node.attributes, node.shape.size()}, where));
      });
    case jit::NodeKind::reshape:
    case jit::NodeKind::copy:
      return fill(
          out, [&](const Coordinates&, std::int64_t position) { return operands[0].at(position); });
  }
}

}  // namespace ingot::reference

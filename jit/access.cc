#include "jit/access.h"

namespace ingot::jit {
namespace {

Tuple through_broadcast(IndexAlgebra& algebra, const GraphNode& operand, const Tuple& index) {
  Tuple result(index.end() - operand.rank(), index.end());
  for (int axis = 0; axis < operand.rank(); ++axis) {
    if (operand.shape[axis] == 1) result[axis] = algebra.constant(0);
  }
  return result;
}

Tuple through_view(IndexAlgebra& algebra, ViewAttributes view, const Tuple& index) {
  Tuple result;
  for (const std::int64_t start : view.starts()) result.push_back(algebra.constant(start));
  for (std::size_t k = 0; k < index.size(); ++k) {
    if (view.step(k) == 0) continue;
    result[view.axis(k)] = algebra.add(result[view.axis(k)], index[k], view.step(k));
  }
  return result;
}

}  // namespace

Index address_of(IndexAlgebra& algebra, const Tuple& index, Extents strides) {
  Index address = algebra.constant(0);
  for (std::size_t axis = index.size(); axis-- > 0;) {
    address = algebra.add(address, index[axis], strides[axis]);
  }
  return address;
}

Tuple unflatten(IndexAlgebra& algebra, Index position, Extents shape) {
  Tuple index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    index[axis] = algebra.modulo(position, shape[axis]);
    position = algebra.divide(position, shape[axis]);
  }
  return index;
}

Tuple operand_index(IndexAlgebra& algebra, const Graph& graph, const GraphNode& node, int position,
                    const Tuple& index) {
  const GraphNode& operand = graph[node.operands[position]];
  switch (node.kind) {
    case NodeKind::view: return through_view(algebra, graph.view(node), index);
    case NodeKind::reshape:
      return unflatten(algebra, address_of(algebra, index, row_major_strides(node.shape)),
                       operand.shape);
    default: return through_broadcast(algebra, operand, index);
  }
}

}  // namespace ingot::jit

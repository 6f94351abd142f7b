#include "jit/access.h"

#include <algorithm>
#include <utility>

namespace ingot::jit {
namespace {

Tuple through_broadcast(IndexAlgebra& algebra, const GraphNode& operand, const Tuple& index) {
  Tuple result(index.end() - operand.rank(), index.end());
  for (int axis = 0; axis < operand.rank(); ++axis) {
    if (operand.shape[axis] == 1) result[axis] = algebra.constant(0);
  }
  return result;
}

Tuple through_view(IndexAlgebra& algebra, ViewAttributes view, const Tuple& index,
                   const Tuple& positions) {
  Tuple result;
  for (const std::int64_t start : view.starts()) result.push_back(algebra.constant(start));
  for (std::size_t k = 0; k < index.size(); ++k) {
    if (view.step(k) == 0) continue;
    result[view.axis(k)] = algebra.add(result[view.axis(k)], index[k], view.step(k));
  }
  for (std::size_t k = 0; k < positions.size(); ++k) {
    Index& along = result[view.indexed_axes()[k]];
    along = algebra.add(along, positions[k]);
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
                    const Tuple& index, const Tuple& inner) {
  const GraphNode& operand = graph[node.operands[position]];
  Tuple result = index;
  switch (node.kind) {
    case NodeKind::view:
    case NodeKind::gather:
    case NodeKind::scatter:
      if (position > 0) break;
      return through_view(algebra, graph.view(node), index, inner);
    case NodeKind::reshape:
      return unflatten(algebra, address_of(algebra, index, row_major_strides(node.shape)),
                       operand.shape);
    case NodeKind::concat: {
      Index& along = result[node.axis()];
      for (int k = 0; k < position; ++k)
        along = algebra.shift(along, -graph[node.operands[k]].shape[node.axis()]);
      along = algebra.clamp(along, 0, operand.shape[node.axis()] - 1);
      return result;
    }
    case NodeKind::reduce:
      for (std::size_t k = 0; k < inner.size(); ++k) result[node.attributes[k]] = inner[k];
      return result;
    case NodeKind::scan:
      if (position > 0)
        result[node.axis()] = algebra.divide(index[node.axis()], node.attributes[1]);
      return result;
    default: break;
  }
  return through_broadcast(algebra, operand, index);
}

std::vector<Arm> arms_at(const IndexAlgebra& algebra, const Graph& graph, const GraphNode& concat,
                         const Tuple& index) {
  const Range range = algebra.range(index[concat.axis()]);
  std::vector<Arm> arms;
  std::int64_t end = 0;
  for (int k = 0; k < std::ssize(concat.operands); ++k) {
    const std::int64_t begin =
        std::exchange(end, end + graph[concat.operands[k]].shape[concat.axis()]);
    const std::int64_t common = std::min(end, range.high + 1) - std::max(begin, range.low);
    if (common > 0)
      arms.push_back(
          {k, end, static_cast<double>(common) / static_cast<double>(range.high - range.low + 1)});
  }
  return arms;
}

std::vector<OperandUse> operand_uses(IndexAlgebra& algebra, const Graph& graph,
                                     const GraphNode& node, const Tuple& index,
                                     const InnerVariable& variable) {
  const auto at = [&](int position, const Tuple& inner = {}) {
    return operand_index(algebra, graph, node, position, index, inner);
  };
  std::vector<OperandUse> uses;
  if (node.kind == NodeKind::concat) {
    for (const Arm& arm : arms_at(algebra, graph, node, index)) {
      uses.push_back({node.operands[arm.position], at(arm.position), arm.share});
    }
    return uses;
  }

  Tuple inner;
  if (node.kind == NodeKind::reduce) {
    for (Tuple outer = index; const std::int64_t axis : node.attributes) {
      inner.push_back(variable(graph[node.operands[0]].shape[axis], outer, true));
      outer.push_back(inner.back());
    }
  } else if (node.kind == NodeKind::gather || node.kind == NodeKind::scatter) {
    const Extents axes = graph.view(node).indexed_axes();
    for (int k = static_cast<int>(node.operands.size() - axes.size());
         const std::int64_t axis : axes) {
      inner.push_back(variable(graph[node.operands[0]].shape[axis], at(k++), false));
    }
  }
  const auto elementwise = static_cast<int>(node.elementwise().size());
  for (int k = 0; k < elementwise; ++k) uses.push_back({node.operands[k], at(k, inner)});
  for (const NodeId table : std::span(node.operands).subspan(elementwise)) {
    if (graph[table].size() == 0) continue;
    Tuple& anywhere = uses.emplace_back(OperandUse{table, {}}).index;
    for (const std::int64_t extent : graph[table].shape)
      anywhere.push_back(variable(extent, index, false));
  }
  return uses;
}

}  // namespace ingot::jit

#include "jit/graph/access.h"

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

Tuple through_view(IndexAlgebra& algebra, const ViewOf<Size>& view, const Tuple& index,
                   const Tuple& positions) {
  Tuple result;
  for (const Size start : view.starts) result.push_back(algebra.constant(start));
  for (std::size_t k = 0; k < index.size(); ++k) {
    if (view.steps[k] == 0) continue;
    result[view.axes[k]] = algebra.add(result[view.axes[k]], index[k], view.steps[k]);
  }
  for (std::size_t k = 0; k < positions.size(); ++k) {
    Index& along = result[view.indexed_axes[k]];
    along = algebra.add(along, positions[k]);
  }
  return result;
}

}  // namespace

Index address_of(IndexAlgebra& algebra, const Tuple& index, const Sizes& strides) {
  Index address = algebra.constant(0);
  for (std::size_t axis = index.size(); axis-- > 0;) {
    address = algebra.add(address, index[axis], strides[axis]);
  }
  return address;
}

Tuple unflatten(IndexAlgebra& algebra, Index position, const Sizes& shape) {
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
      return through_view(algebra, node.view(), index, inner);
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
      for (std::size_t k = 0; k < inner.size(); ++k) result[node.reduced_axes()[k]] = inner[k];
      return result;
    case NodeKind::segment:
      if (position > 0) break;
      result[node.axis()] = inner[0];
      return result;
    case NodeKind::scan:
      if (position > 0)
        result[node.axis()] = algebra.divide(index[node.axis()], node.as<ScanAttributes>().block);
      return result;
    default: break;
  }
  return through_broadcast(algebra, operand, index);
}

List<Arm> arms_at(const IndexAlgebra& algebra, const Graph& graph, const GraphNode& concat,
                  const Tuple& index) {
  const Range range = algebra.range(index[concat.axis()]);
  List<Arm> arms;
  Size end = 0;
  for (int k = 0; k < std::ssize(concat.operands); ++k) {
    const Size begin = std::exchange(end, end + graph[concat.operands[k]].shape[concat.axis()]);
    if (end <= range.low || begin > range.high || begin == end) continue;
    const double low = range.low.estimate();
    const double high = range.high.estimate() + 1;
    arms.push_back(
        {k, end,
         (std::min(end.estimate(), high) - std::max(begin.estimate(), low)) / (high - low)});
  }
  return arms;
}

List<OperandUse> operand_uses(IndexAlgebra& algebra, const Graph& graph, const GraphNode& node,
                              const Tuple& index, const InnerVariable& variable) {
  const auto at = [&](int position, const Tuple& inner = {}) {
    return operand_index(algebra, graph, node, position, index, inner);
  };
  List<OperandUse> uses;
  if (node.kind == NodeKind::concat) {
    for (const Arm& arm : arms_at(algebra, graph, node, index)) {
      uses.push_back({node.operands[arm.position], at(arm.position), arm.share});
    }
    return uses;
  }

  if (node.kind == NodeKind::segment) {
    const Size extent = graph[node.operands[0]].shape[node.axis()];
    return {{node.operands[0], at(0, {variable(extent, index, false)}),
             extent.estimate() / node.shape[node.axis()].estimate()},
            {node.operands[1], at(1)},
            {node.operands[2], at(2)}};
  }

  Tuple inner;
  if (node.kind == NodeKind::reduce) {
    for (Tuple outer = index; const std::int64_t axis : node.reduced_axes()) {
      inner.push_back(variable(graph[node.operands[0]].shape[axis], outer, true));
      outer.push_back(inner.back());
    }
  } else if (node.kind == NodeKind::gather || node.kind == NodeKind::scatter) {
    const Extents axes = node.view().indexed_axes;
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
    for (const Size extent : graph[table].shape) anywhere.push_back(variable(extent, index, false));
  }
  return uses;
}

}  // namespace ingot::jit

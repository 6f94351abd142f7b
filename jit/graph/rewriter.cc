#include "jit/rewriter.h"

#include <utility>

#include "jit/interruption.h"

namespace ingot::jit {

Graph Rewriter::run(const Graph& old,
                    const std::function<NodeId(Rewriter&, GraphNode, NodeId)>& replace) {
  Rewriter rewriter;
  rewriter.graph_.input_slots = old.input_slots;
  std::vector<NodeId> renamed;
  for (NodeId id = 0; id < old.size(); ++id) {
    allow_interruption();
    GraphNode node = old[id];
    for (NodeId& operand : node.operands) operand = renamed[operand];
    renamed.push_back(replace(rewriter, std::move(node), id));
  }
  // Each result gets a buffer of its own, so it must be a node of its own.
  std::vector<bool> taken(rewriter.graph_.size());
  for (const NodeId result : old.results) {
    const NodeId id = renamed[result];
    rewriter.graph_.results.push_back(taken[id] || rewriter[id].is_input() ? rewriter.alias(id)
                                                                           : id);
    taken[id] = true;
  }
  return std::move(rewriter.graph_);
}

std::vector<Rewriter::Axis> Rewriter::axes_of(NodeId id) const {
  std::vector<Axis> axes;
  for (int axis = 0; const std::int64_t extent : graph_[id].shape) axes.push_back({axis++, extent});
  return axes;
}

NodeId Rewriter::view(NodeId id, const std::vector<Axis>& axes, std::vector<std::int64_t> starts) {
  GraphNode node = {.kind = NodeKind::view, .type = graph_[id].type, .operands = {id}};
  for (const Axis& axis : axes) {
    node.shape.push_back(axis.extent);
    node.attributes.insert(node.attributes.end(), {axis.source, axis.step});
  }
  starts.resize(graph_[id].rank());
  node.attributes.insert(node.attributes.end(), starts.begin(), starts.end());
  return add(std::move(node));
}

NodeId Rewriter::slice(NodeId id, int axis, std::int64_t begin, std::int64_t end) {
  std::vector<Axis> axes = axes_of(id);
  std::vector<std::int64_t> starts(axes.size());
  axes[axis].extent = end - begin;
  starts[axis] = begin;
  return view(id, axes, starts);
}

NodeId Rewriter::blocks(NodeId id, int axis, std::int64_t length) {
  std::vector<Axis> axes = axes_of(id);
  const std::int64_t count = std::exchange(axes[axis].extent, length) / length;
  axes.insert(axes.begin() + axis, {axis, count, length});
  return view(id, axes);
}

NodeId Rewriter::broadcast(NodeId id, const std::vector<std::int64_t>& shape) {
  std::vector<Axis> axes = axes_of(id);
  axes.insert(axes.begin(), shape.size() - axes.size(), {0, 1, 0});
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (axes[k].extent != shape[k]) axes[k] = {0, shape[k], 0};
  }
  return view(id, axes);
}

NodeId Rewriter::identity(Op op, DType type, const std::vector<std::int64_t>& shape) {
  return broadcast(add({.kind = NodeKind::identity, .op = op, .type = type}), shape);
}

NodeId Rewriter::concat(std::vector<NodeId> operands, int axis) {
  std::erase_if(operands, [&](NodeId id) { return graph_[id].shape[axis] == 0; });
  if (operands.size() == 1) return operands[0];
  std::vector<std::int64_t> shape = graph_[operands[0]].shape;
  for (const NodeId id : std::span(operands).subspan(1)) shape[axis] += graph_[id].shape[axis];
  return add({.kind = NodeKind::concat,
              .type = graph_[operands[0]].type,
              .operands = operands,
              .shape = shape,
              .attributes = {axis}});
}

NodeId Rewriter::map(Op op, std::vector<NodeId> operands) {
  const GraphNode& first = graph_[operands[0]];
  return add({.op = op, .type = first.type, .operands = std::move(operands), .shape = first.shape});
}

NodeId Rewriter::alias(NodeId id, std::optional<Reason> must_store) {
  const NodeId result = map(Op::positive, {id});
  graph_.nodes[result].must_store = must_store;
  return result;
}

}  // namespace ingot::jit

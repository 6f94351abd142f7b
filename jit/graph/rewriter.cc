#include "jit/graph/rewriter.h"

#include <utility>

#include "jit/support/interruption.h"

namespace ingot::jit {

Graph Rewriter::run(const Graph& old,
                    const std::function<NodeId(Rewriter&, GraphNode, NodeId)>& replace) {
  Rewriter rewriter;
  rewriter.graph_.input_slots = old.input_slots;
  rewriter.graph_.is_general = old.is_general;
  rewriter.graph_.nodes.reserve(old.nodes.size());
  std::vector<NodeId> renamed;
  for (NodeId id = 0; id < old.size(); ++id) {
    allow_interruption();
    GraphNode node = old[id];
    for (NodeId& operand : node.operands) operand = renamed[operand];
    for (NodeId& earlier : node.follows) earlier = renamed[earlier];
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
  for (int axis = 0; const Size extent : graph_[id].shape) axes.push_back({axis++, extent});
  return axes;
}

NodeId Rewriter::view(NodeId id, const std::vector<Axis>& axes, Sizes starts) {
  GraphNode node = {.kind = NodeKind::view, .type = graph_[id].type, .operands = {id}};
  ViewOf<Size>& view = node.attributes.emplace<ViewOf<Size>>();
  for (const Axis& axis : axes) {
    node.shape.push_back(axis.extent);
    view.add_axis(axis.source, axis.step);
  }
  starts.resize(graph_[id].rank());
  view.starts = std::move(starts);
  return add(std::move(node));
}

NodeId Rewriter::slice(NodeId id, int axis, Size begin, Size end) {
  std::vector<Axis> axes = axes_of(id);
  Sizes starts(axes.size());
  axes[axis].extent = end - begin;
  starts[axis] = begin;
  return view(id, axes, starts);
}

NodeId Rewriter::blocks(NodeId id, int axis, Size length) {
  std::vector<Axis> axes = axes_of(id);
  const Size count = std::exchange(axes[axis].extent, length) / length;
  axes.insert(axes.begin() + axis, {axis, count, length});
  return view(id, axes);
}

NodeId Rewriter::broadcast(NodeId id, const Sizes& shape) {
  std::vector<Axis> axes = axes_of(id);
  axes.insert(axes.begin(), shape.size() - axes.size(), {0, 1, 0});
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (axes[k].extent != shape[k]) axes[k] = {0, shape[k], 0};
  }
  return view(id, axes);
}

NodeId Rewriter::identity(Op op, DType type, const Sizes& shape) {
  return broadcast(add({.kind = NodeKind::identity, .op = op, .type = type}), shape);
}

NodeId Rewriter::concat(std::vector<NodeId> operands, int axis) {
  std::erase_if(operands, [&](NodeId id) { return graph_[id].shape[axis] == 0; });
  if (operands.size() == 1) return operands[0];
  Sizes shape = graph_[operands[0]].shape;
  for (const NodeId id : std::span(operands).subspan(1)) shape[axis] += graph_[id].shape[axis];
  return add({.kind = NodeKind::concat,
              .type = graph_[operands[0]].type,
              .operands = operands,
              .shape = shape,
              .attributes = ConcatAttributes{axis}});
}

NodeId Rewriter::map(Op op, std::vector<NodeId> operands) {
  const GraphNode& first = graph_[operands[0]];
  return add({.op = op, .type = first.type, .operands = std::move(operands), .shape = first.shape});
}

NodeId Rewriter::convert(NodeId id, DType type) {
  if (graph_[id].type == type) return id;
  return add({.op = Op::astype, .type = type, .operands = {id}, .shape = graph_[id].shape});
}

NodeId Rewriter::reshape(NodeId id, Sizes shape) {
  return add({NodeKind::reshape, Op::positive, graph_[id].type, {id}, std::move(shape)});
}

NodeId Rewriter::total(NodeId terms, int axis) {
  const DType type = graph_[terms].type;
  GraphNode sum = {NodeKind::reduce,
                   type == bool_ ? Op::maximum : Op::add,
                   type,
                   {terms},
                   graph_[terms].shape,
                   ReduceAttributes{axis}};
  sum.shape[axis] = 1;
  const NodeId kept = add(std::move(sum));
  std::vector<Axis> axes = axes_of(kept);
  axes.erase(axes.begin() + axis);
  return view(kept, axes);
}

NodeId Rewriter::alias(NodeId id, std::optional<Reason> must_store) {
  const NodeId result = map(Op::positive, {id});
  graph_.nodes[result].must_store = must_store;
  return result;
}

}  // namespace ingot::jit

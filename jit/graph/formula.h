// Arithmetic on the nodes of a graph in ordinary notation, for passes that write out formulas.
// Operands have one type and broadcast, and a whole number takes the type of the node beside it.
#pragma once

#include <algorithm>
#include <vector>

#include "jit/graph/rewriter.h"
#include "jit/support/types.h"

namespace ingot::jit {

struct Formula {
  Rewriter* graph;
  NodeId id;

  [[nodiscard]] DType type() const { return (*graph)[id].type; }
  [[nodiscard]] Sizes shape() const { return (*graph)[id].shape; }
  /// Another node of the same graph.
  [[nodiscard]] Formula with(NodeId other) const { return {graph, other}; }
  [[nodiscard]] Formula with(GraphNode node) const { return with(graph->add(std::move(node))); }
};

/// 0, 1, 2 and so on.
inline Formula iota(Rewriter& graph, DType type, Size count) {
  return {&graph, graph.add({.kind = NodeKind::iota, .type = type, .shape = {count}})};
}

/// A graph has no literals, so a number is an element of an iota. It may not be negative.
inline Formula like(Formula model, std::int64_t number) {
  return model.with(
      model.graph->view(iota(*model.graph, model.type(), number + 1).id, {}, {number}));
}
inline Formula like(Formula /*model*/, Formula x) { return x; }

inline Formula map(Op op, DType type, const std::vector<Formula>& operands) {
  GraphNode node = {.op = op, .type = type};
  for (const Formula operand : operands) {
    node.operands.push_back(operand.id);
    broadcast_into(node.shape, operand.shape());
  }
  return operands[0].with(std::move(node));
}

template <class... Rest>
Formula map(Op op, Formula first, Rest... rest) {
  return map(op, info(op).rule == TypeRule::predicate ? bool_ : first.type(),
             {first, like(first, rest)...});
}

Formula operator+(Formula a, auto b) { return map(Op::add, a, b); }
Formula operator-(Formula a, auto b) { return map(Op::subtract, a, b); }
Formula operator*(Formula a, auto b) { return map(Op::multiply, a, b); }
Formula operator%(Formula a, auto b) { return map(Op::remainder, a, b); }
Formula operator==(Formula a, auto b) { return map(Op::equal, a, b); }
/// Of integers, it rounds down.
Formula operator/(Formula a, auto b) {
  return map(is_float(a.type()) ? Op::divide : Op::floor_divide, a, b);
}
inline Formula operator-(Formula x) { return map(Op::negative, x); }

inline Formula select(Formula condition, Formula a, Formula b) {
  return map(Op::select, a.type(), {condition, a, b});
}
inline Formula astype(Formula x, DType type) { return map(Op::astype, type, {x}); }

inline Formula view(Formula x, const std::vector<Rewriter::Axis>& axes, Sizes starts = {}) {
  return x.with(x.graph->view(x.id, axes, std::move(starts)));
}
inline Formula broadcast(Formula x, const Sizes& shape) {
  return x.with(x.graph->broadcast(x.id, shape));
}
inline Formula reshape(Formula x, Sizes shape) {
  return x.with(GraphNode{
      .kind = NodeKind::reshape, .type = x.type(), .operands = {x.id}, .shape = std::move(shape)});
}
inline Formula concat(const std::vector<Formula>& parts, int axis) {
  std::vector<NodeId> ids(parts.size());
  std::ranges::transform(parts, ids.begin(), &Formula::id);
  return parts[0].with(parts[0].graph->concat(std::move(ids), axis));
}

}  // namespace ingot::jit

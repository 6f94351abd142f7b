// Rebuilds a graph node by node, which is how most passes work. This one would drop double
// negations:
//
//   Rewriter::run(graph, [](Rewriter& out, GraphNode node, NodeId /*old*/) {
//     const auto negates = [](const GraphNode& x) {
//       return x.kind == NodeKind::map && x.op == Op::negative;
//     };
//     if (negates(node) && negates(out[node.operands[0]]))
//       return out[node.operands[0]].operands[0];
//     return out.add(std::move(node));
//   });
//
// A node that is no longer used may stay, since fusion passes over it.
#pragma once

#include <functional>
#include <vector>

#include "jit/graph/graph.h"

namespace ingot::jit {

class Rewriter {
 public:
  /// `replace` gets each node, with its operands renumbered, and its old number. It returns the new
  /// node that stands for it.
  static Graph run(const Graph& old,
                   const std::function<NodeId(Rewriter&, GraphNode, NodeId)>& replace);

  /// The reference lasts until a node is added.
  const GraphNode& operator[](NodeId id) const { return graph_[id]; }
  [[nodiscard]] const Graph& graph() const { return graph_; }
  NodeId add(GraphNode node) { return graph_.add(std::move(node)); }

  struct Axis {
    int source;
    Size extent;
    Size step = 1;
  };
  /// The axes of a node, each whole.
  [[nodiscard]] std::vector<Axis> axes_of(NodeId id) const;
  /// With no `starts`, they are 0.
  NodeId view(NodeId id, const std::vector<Axis>& axes, Sizes starts = {});

  NodeId slice(NodeId id, int axis, Size begin, Size end);
  /// Turns an axis into two: its whole blocks of this length, and the position in a block.
  NodeId blocks(NodeId id, int axis, Size length);
  NodeId broadcast(NodeId id, const Sizes& shape);
  NodeId identity(Op op, DType type, const Sizes& shape);
  /// Empty operands are left out.
  NodeId concat(std::vector<NodeId> operands, int axis);
  /// In the shape and type of the first operand.
  NodeId map(Op op, std::vector<NodeId> operands);
  NodeId convert(NodeId id, DType type);
  NodeId reshape(NodeId id, Sizes shape);
  /// The sum along an axis, without that axis.
  NodeId total(NodeId terms, int axis);
  /// A new node with the same elements.
  NodeId alias(NodeId id, std::optional<Reason> must_store = {});

 private:
  Graph graph_;
};

}  // namespace ingot::jit

// Rebuilds a graph node by node, for passes that replace one node with several.
#pragma once

#include <functional>
#include <vector>

#include "jit/graph.h"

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
    std::int64_t extent;
    std::int64_t step = 1;
  };
  /// The axes of a node, each whole.
  [[nodiscard]] std::vector<Axis> axes_of(NodeId id) const;
  /// With no `starts`, they are 0.
  NodeId view(NodeId id, const std::vector<Axis>& axes, std::vector<std::int64_t> starts = {});

  NodeId slice(NodeId id, int axis, std::int64_t begin, std::int64_t end);
  /// Turns an axis into two: its whole blocks of this length, and the position in a block.
  NodeId blocks(NodeId id, int axis, std::int64_t length);
  NodeId broadcast(NodeId id, const std::vector<std::int64_t>& shape);
  NodeId identity(Op op, DType type, const std::vector<std::int64_t>& shape);
  /// Empty operands are left out.
  NodeId concat(std::vector<NodeId> operands, int axis);
  /// In the shape and type of the first operand.
  NodeId map(Op op, std::vector<NodeId> operands);
  /// A new node with the same elements.
  NodeId alias(NodeId id, std::optional<Reason> must_store = {});

 private:
  Graph graph_;
};

}  // namespace ingot::jit

#include "jit/passes/narrow.h"

#include "jit/graph/rewriter.h"

namespace ingot::jit {
namespace {

constexpr NodeId whole = -1;

/// For each elementwise node: the one slice through which all its uses pass, or `whole`.
std::vector<NodeId> find_slices(const Graph& graph) {
  constexpr NodeId unseen = -2;
  std::vector<NodeId> slices(graph.size(), unseen);
  for (const NodeId id : graph.results) slices[id] = whole;
  for (NodeId id = graph.size(); id-- > 0;) {
    const GraphNode& node = graph[id];
    if (node.kind != NodeKind::map || slices[id] == unseen) slices[id] = whole;
    for (const NodeId operand : node.operands) {
      NodeId wanted = graph[operand].shape == node.shape ? slices[id] : whole;
      if (node.kind == NodeKind::view && node.size() > 0 &&
          2 * node.size().value() <= graph[operand].size().value())
        wanted = id;
      slices[operand] = slices[operand] == unseen || slices[operand] == wanted ? wanted : whole;
    }
  }
  return slices;
}

}  // namespace

Graph narrow_to_slices(const Graph& graph) {
  const std::vector<NodeId> slices = find_slices(graph);
  return Rewriter::run(graph, [&](Rewriter& rewriter, GraphNode node, NodeId id) {
    if (node.kind == NodeKind::view && slices[graph[id].operands[0]] == id) return node.operands[0];
    if (slices[id] == whole) return rewriter.add(std::move(node));
    GraphNode slice = graph[slices[id]];
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      const NodeId old = graph[id].operands[k];
      if (slices[old] != whole || graph[old].rank() == 0) continue;
      slice.type = rewriter[node.operands[k]].type;
      slice.operands = {rewriter.broadcast(node.operands[k], node.shape)};
      node.operands[k] = rewriter.add(slice);
    }
    node.shape = slice.shape;
    return rewriter.add(std::move(node));
  });
}

}  // namespace ingot::jit

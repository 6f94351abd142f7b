#include "jit/checks.h"

#include <algorithm>

namespace ingot::jit {
namespace {

bool view_covers(const Graph& graph, const GraphNode& node) {
  const ViewAttributes view = graph.view(node);
  std::vector<std::int64_t> reach(view.starts().size(), 1);
  for (int k = 0; k < node.rank(); ++k) {
    if (view.step(k) != 0) reach[view.axis(k)] = std::max(reach[view.axis(k)], node.shape[k]);
  }
  return reach == graph[node.operands[0]].shape;
}

/// Whether computing all of a node computes all of this operand.
bool covers(const Graph& graph, const GraphNode& node, int position) {
  if (node.size() == 0) return false;
  if (node.kind == NodeKind::view) return view_covers(graph, node);
  return position > 0 || (node.kind != NodeKind::gather && node.kind != NodeKind::scatter);
}

}  // namespace

void complete_checks(Graph& graph) {
  std::vector<bool> covered(graph.size());
  for (const NodeId id : graph.results) covered[id] = true;
  const bool overwrites =
      std::ranges::count(graph.nodes, NodeKind::destination, &GraphNode::kind) > 0;
  for (NodeId id = graph.size(); id-- > 0;) {
    GraphNode& node = graph.nodes[id];
    if (node.kind == NodeKind::check && (overwrites || !covered[id]))
      node.must_store = Reason::checked;
    if (!covered[id] && !node.must_store) continue;
    for (int k = 0; k < std::ssize(node.operands); ++k) {
      if (covers(graph, node, k)) covered[node.operands[k]] = true;
    }
  }
}

}  // namespace ingot::jit

#include "jit/passes/copies.h"

#include <algorithm>

#include "jit/graph/layout.h"

namespace ingot::jit {

Graph drop_needless_copies(Graph graph) {
  const Layouts layouts = choose_layouts(graph);
  for (NodeId& result : graph.results) {
    const GraphNode& node = graph[result];
    if (node.kind != NodeKind::copy && node.kind != NodeKind::assign) continue;
    NodeId source = node.operands[0];
    // The pass "updates" has put an alias beneath each assignment.
    if (node.kind == NodeKind::assign && !graph[source].must_store)
      source = graph[source].operands[0];
    if (graph[source].is_input() || std::ranges::count(graph.results, source) > 0 ||
        !std::ranges::is_sorted(layouts.orders[source]))
      continue;
    if (node.kind == NodeKind::assign) {
      if (!graph[source].runs_in_order() || node.overwrites() || !node.is_written_afresh() ||
          !is_row_major(node.shape, node.memory().strides))
        continue;
      graph.nodes[source].home = node.memory();
    }
    result = source;
  }
  while (graph.nodes.back().kind == NodeKind::copy &&
         std::ranges::count(graph.results, graph.size() - 1) == 0)
    graph.nodes.pop_back();
  return graph;
}

}  // namespace ingot::jit

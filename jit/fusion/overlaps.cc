#include "jit/fusion/overlaps.h"

#include <algorithm>

#include "jit/passes/updates.h"

namespace ingot::jit {
namespace {

/// Whether a write of this cluster could change what it, or a later one, reads. A cluster reads an
/// element before it writes that very element.
bool is_hazard(const Graph& graph, const GraphNode& writer, std::span<const Cluster> from_here) {
  const GraphNode* target = overwritten_by(graph, writer);
  if (target == nullptr) return false;
  const bool in_order = writer.operands.size() <= 2;
  for (const Cluster& cluster : from_here) {
    for (const Use& read : cluster.reads) {
      const GraphNode& input = graph[read.node];
      if (!input.is_input() ||
          std::ranges::count(target->memory().overlapping, input.memory().slot) == 0)
        continue;
      const bool same_element =
          in_order && &cluster == &from_here.front() && read.index == cluster.index &&
          input.memory().slot == target->memory().slot &&
          input.memory().offset == target->memory().offset &&
          std::ranges::equal(input.memory().strides, target->memory().strides);
      if (!same_element) return true;
    }
  }
  return false;
}

}  // namespace

bool separate_overlaps(Graph& graph, const Fusion& fusion) {
  bool found = false;
  for (std::span clusters = fusion.clusters; !clusters.empty() && !found;
       clusters = clusters.subspan(1)) {
    found = std::ranges::any_of(clusters.front().stored,
                                [&](NodeId id) { return is_hazard(graph, graph[id], clusters); });
  }
  if (!found) return false;
  for (const GraphNode& node : graph.nodes) {
    if (overwritten_by(graph, node) == nullptr) continue;
    for (const NodeId id : written_operands(node)) graph.nodes[id].must_store = Reason::overlap;
  }
  return true;
}

}  // namespace ingot::jit

#include "jit/fusion/survey.h"

#include <algorithm>
#include <map>
#include <set>

#include "jit/graph/access.h"

namespace ingot::jit {

bool Fused::loads(const Cluster& cluster, NodeId id) const {
  return graph[id].is_input() ||
         (fusion.reasons[id] && std::ranges::count(cluster.stored, id) == 0);
}

namespace {

using Needs = std::map<NodeId, std::set<Tuple>, std::greater<>>;

Survey follow(const Fused& fused, const Cluster& cluster, Needs needs, Survey result) {
  IndexAlgebra& algebra = fused.fusion.algebra;
  const auto address = [&](NodeId id, const Tuple& at) {
    return address_of(algebra, at, fused.memory.places[id].strides);
  };
  const auto variable = [&](Size extent, const Tuple&, bool) { return algebra.variable(extent); };

  std::set<Index> reads;
  for (const auto& [id, indices] : needs) {
    const GraphNode& node = fused.graph[id];
    for (const Tuple& at : indices) {
      if (node.kind == NodeKind::iota) reads.insert(at[0]);
      if (fused.loads(cluster, id)) {
        reads.insert(address(id, at));
        result.loads.push_back({id, at});
        continue;
      }
      if (node.kind == NodeKind::contraction) continue;
      if (node.kind == NodeKind::reduce) result.reductions.push_back({id, at});
      if (node.kind == NodeKind::concat) {
        const List<Arm> arms = arms_at(algebra, fused.graph, node, at);
        for (const Arm& arm : std::span(arms).first(arms.size() - 1)) {
          result.boundaries.push_back({at[node.axis()], arm.end});
        }
      }
      List<OperandUse> uses = operand_uses(algebra, fused.graph, node, at, variable);
      if (node.kind == NodeKind::scatter) {
        result.addresses.push_back(address(id, uses[0].index));
        uses.erase(uses.begin());
      }
      for (OperandUse& use : uses) needs[use.node].insert(std::move(use.index));
    }
  }
  result.addresses.insert(result.addresses.end(), reads.begin(), reads.end());
  return result;
}

}  // namespace

Survey survey(const Fused& fused, const Cluster& cluster, const Tuple& index) {
  Survey writes;
  Needs needs;
  for (const NodeId id : cluster.stored) {
    needs[id].insert(index);
    if (fused.graph[id].kind == NodeKind::scatter) continue;
    writes.addresses.push_back(
        address_of(fused.fusion.algebra, index, fused.memory.places[id].strides));
  }
  return follow(fused, cluster, std::move(needs), std::move(writes));
}

Survey survey(const Fused& fused, const Cluster& cluster, const Use& use) {
  return follow(fused, cluster, {{use.node, {use.index}}}, {});
}

}  // namespace ingot::jit

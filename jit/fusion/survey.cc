#include "jit/survey.h"

#include <algorithm>
#include <map>
#include <set>

#include "jit/access.h"

namespace ingot::jit {

bool Fused::loads(const Group& group, NodeId id) const {
  return graph[id].is_input() || (fusion.reasons[id] && std::ranges::count(group.stored, id) == 0);
}

Survey survey(const Fused& fused, const Group& group, const Tuple& index) {
  IndexAlgebra& algebra = fused.fusion.algebra;
  const auto address = [&](NodeId id, const Tuple& at) {
    return address_of(algebra, at, fused.memory.places[id].strides);
  };
  const auto variable = [&](std::int64_t extent, const Tuple&, bool) {
    return algebra.variable(extent);
  };

  Survey result;
  std::set<Index> reads;
  std::map<NodeId, std::set<Tuple>, std::greater<>> needs;
  for (const NodeId id : group.stored) {
    needs[id].insert(index);
    if (fused.graph[id].kind != NodeKind::scatter) result.addresses.push_back(address(id, index));
  }
  for (const auto& [id, indices] : needs) {
    const GraphNode& node = fused.graph[id];
    for (const Tuple& at : indices) {
      if (node.kind == NodeKind::iota) reads.insert(at[0]);
      if (fused.loads(group, id)) {
        reads.insert(address(id, at));
        result.loads.push_back({id, at});
        continue;
      }
      if (node.kind == NodeKind::reduce) result.reductions.push_back({id, at});
      if (node.kind == NodeKind::concat) {
        const std::vector<Arm> arms = arms_at(algebra, fused.graph, node, at);
        for (const Arm& arm : std::span(arms).first(arms.size() - 1)) {
          result.boundaries.push_back({at[node.axis()], arm.end});
        }
      }
      std::vector<OperandUse> uses = operand_uses(algebra, fused.graph, node, at, variable);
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

}  // namespace ingot::jit

#include "jit/simplify.h"

#include <unordered_map>

#include "jit/hash.h"

namespace ingot::jit {
namespace {

std::vector<std::int64_t> key_of(const GraphNode& node) {
  std::vector<std::int64_t> key = {static_cast<int>(node.kind), static_cast<int>(node.op),
                                   static_cast<int>(node.type), node.rank(),
                                   std::ssize(node.operands)};
  key.insert(key.end(), node.operands.begin(), node.operands.end());
  key.insert(key.end(), node.shape.begin(), node.shape.end());
  key.insert(key.end(), node.attributes.begin(), node.attributes.end());
  return key;
}

}  // namespace

Graph simplify(const Graph& graph) {
  Graph result;
  result.input_slots = graph.input_slots;
  std::unordered_map<std::vector<std::int64_t>, NodeId, VectorHash> known;
  std::vector<NodeId> renamed;
  for (GraphNode node : graph.nodes) {
    for (NodeId& operand : node.operands) operand = renamed[operand];
    const auto [entry, is_new] = known.try_emplace(key_of(node), result.size());
    if (is_new) result.add(std::move(node));
    renamed.push_back(entry->second);
  }

  std::vector<bool> taken(result.size());
  for (const NodeId old : graph.results) {
    NodeId id = renamed[old];
    if (taken[id] || result[id].kind == NodeKind::input) {
      id = result.add({.type = result[id].type, .operands = {id}, .shape = result[id].shape});
    } else {
      taken[id] = true;
    }
    result.results.push_back(id);
  }
  return result;
}

}  // namespace ingot::jit

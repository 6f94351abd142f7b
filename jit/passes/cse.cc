#include "jit/simplify.h"

#include <unordered_map>

#include "jit/hash.h"
#include "jit/rewriter.h"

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
  std::unordered_map<std::vector<std::int64_t>, NodeId, VectorHash> known;
  return Rewriter::run(graph, [&](Rewriter& rewriter, GraphNode node, NodeId /*id*/) {
    const auto [entry, is_new] = known.try_emplace(key_of(node));
    if (is_new) entry->second = rewriter.add(std::move(node));
    return entry->second;
  });
}

}  // namespace ingot::jit

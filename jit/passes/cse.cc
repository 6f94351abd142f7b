#include "jit/passes/cse.h"

#include <unordered_map>

#include "jit/graph/rewriter.h"
#include "jit/support/hash.h"

namespace ingot::jit {
namespace {

List<std::int64_t> key_of(const GraphNode& node) {
  List<std::int64_t> key = {static_cast<int>(node.kind), static_cast<int>(node.op),
                            static_cast<int>(node.type), node.rank(), std::ssize(node.operands)};
  key.insert(key.end(), node.operands.begin(), node.operands.end());
  append_keys(key, node.shape);
  append_keys(key, node.attributes);
  return key;
}

}  // namespace

Graph eliminate_common_subexpressions(const Graph& graph) {
  Table<List<std::int64_t>, NodeId, VectorHash> known;
  return Rewriter::run(graph, [&](Rewriter& rewriter, GraphNode node, NodeId /*id*/) {
    const auto [entry, is_new] = known.try_emplace(key_of(node));
    if (is_new) entry->second = rewriter.add(std::move(node));
    return entry->second;
  });
}

}  // namespace ingot::jit

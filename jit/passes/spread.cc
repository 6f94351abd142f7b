#include "jit/passes/spread.h"

#include <algorithm>
#include <map>

#include "jit/graph/layout.h"
#include "jit/graph/rewriter.h"
#include "jit/graph/sum_order.h"

namespace ingot::jit {
namespace {

/// A table stays in the first cache, and is read at least so many times.
constexpr std::int64_t largest_table = 4096;
constexpr std::int64_t least_reads = 16;
/// An op that costs more is not worth repeating along the axes that it did not have.
constexpr int cheap_op = 2;
/// Nor is any in a sum so short that it may be unrolled, where its terms would share that op.
constexpr std::int64_t unrolled_terms = 32;
/// No kernel takes in a deeper expression.
constexpr int most_depth = 64;

/// How many of the last axes of a sum's operand share its lanes, if it is large and row-major.
/// Tables then change neither its layout nor its order.
int joined_axes(const Graph& graph, const Layouts& layouts, const GraphNode& sum,
                const Target& target) {
  if (sum.kind != NodeKind::reduce || sum.reduced_axes().size() < 2) return 0;
  const GraphNode& terms = graph[sum.operands[0]];
  if (terms.kind != NodeKind::map || terms.size().value() < 2 * target.grain) return 0;
  const std::optional<SumOrder> order = sum_order(graph, layouts, sum, target);
  if (!order || order->width == 1 || order->joined_axes < 2) return 0;
  const Sizes dense = row_major_strides(terms.shape);
  for (int axis = 0; axis < terms.rank(); ++axis) {
    const bool is_joined = axis >= terms.rank() - order->joined_axes;
    if (is_joined && (std::ranges::count(sum.reduced_axes(), axis) == 0 || terms.shape[axis] == 1))
      return 0;
    if (terms.shape[axis] > 1 && layouts.spacings[sum.operands[0]][axis] != dense[axis]) return 0;
  }
  return order->joined_axes;
}

/// For sums of one size whose last axes have the same extents, which share what it makes.
class Spreader {
 public:
  Spreader(Rewriter& graph, Sizes joined, Size terms)
      : graph_(graph), joined_(std::move(joined)), terms_(terms) {}

  /// The same values from tables, or the node itself if it needs none or can have none.
  NodeId spread(NodeId id, int depth = 0) {
    if (const auto known = done_.find(id); known != done_.end()) return known->second;
    const NodeId made = rebuild(id, depth);
    return done_[id] = made;
  }

 private:
  [[nodiscard]] int varying_axes(NodeId id) const {
    const Sizes& shape = graph_[id].shape;
    return static_cast<int>(
        std::ranges::count_if(std::span(shape).last(std::min(shape.size(), joined_.size())),
                              [](Size extent) { return extent > 1; }));
  }
  [[nodiscard]] bool is_partial(NodeId id) const {
    return varying_axes(id) > 0 && varying_axes(id) < std::ssize(joined_);
  }

  NodeId rebuild(NodeId id, int depth) {
    if (varying_axes(id) == 0 || depth > most_depth) return id;
    GraphNode node = graph_[id];
    Sizes shape = node.shape;
    shape.resize(shape.size() - std::min(shape.size(), joined_.size()));
    shape.insert(shape.end(), joined_.begin(), joined_.end());
    const std::int64_t size = element_count(shape).value();
    if (is_partial(id) && size <= largest_table && size * least_reads <= terms_.value())
      return graph_.alias(graph_.broadcast(id, shape), Reason::recomputed);
    if (node.kind != NodeKind::map || node.must_store ||
        (is_partial(id) &&
         (info(node.op).cost > cheap_op || element_count(joined_).value() <= unrolled_terms)))
      return id;
    for (NodeId& operand : node.operands) operand = spread(operand, depth + 1);
    const auto is_left = [&](NodeId operand) { return is_partial(operand); };
    if (node.operands == graph_[id].operands ||
        (is_partial(id) && std::ranges::any_of(node.operands, is_left)))
      return id;
    node.shape = std::move(shape);
    return graph_.add(std::move(node));
  }

  Rewriter& graph_;
  Sizes joined_;
  Size terms_;
  std::map<NodeId, NodeId> done_;
};

}  // namespace

Graph spread_small_operands(const Graph& graph, const Target& target) {
  const auto has_several_axes = [](const GraphNode& node) {
    return node.kind == NodeKind::reduce && node.reduced_axes().size() > 1;
  };
  if (!target.is_simd() || std::ranges::none_of(graph.nodes, has_several_axes)) return graph;
  const Layouts layouts = choose_layouts(graph);
  std::map<std::vector<std::int64_t>, Spreader> spreaders;
  return Rewriter::run(graph, [&](Rewriter& rewriter, GraphNode node, NodeId id) {
    if (const int count = joined_axes(graph, layouts, graph[id], target); count > 0) {
      const GraphNode& terms = graph[graph[id].operands[0]];
      List<std::int64_t> key = {count};
      append_keys(key, terms.shape);
      const Sizes joined(terms.shape.end() - count, terms.shape.end());
      Spreader& spreader =
          spreaders.try_emplace({key.begin(), key.end()}, rewriter, joined, terms.size())
              .first->second;
      node.operands[0] = spreader.spread(node.operands[0]);
    }
    return rewriter.add(std::move(node));
  });
}

}  // namespace ingot::jit

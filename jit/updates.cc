#include "jit/updates.h"

#include <algorithm>

#include "jit/rewriter.h"

namespace ingot::jit {
namespace {

/// The extents of the box that a scatter fills in order, if that is what it does.
std::optional<std::vector<std::int64_t>> box_of(const Graph& graph, const GraphNode& scatter) {
  const ViewAttributes view = graph.view(scatter);
  if (view.indices > 0 || scatter.op == Op::add) return std::nullopt;
  std::vector<std::int64_t> box(scatter.rank(), 1);
  std::int64_t previous = -1;
  for (std::size_t k = 0; const std::int64_t extent : graph[scatter.operands[1]].shape) {
    if (extent > 1) {
      if (view.step(k) != 1 || view.axis(k) <= previous) return std::nullopt;
      box[previous = view.axis(k)] = extent;
    }
    ++k;
  }
  return box;
}

/// The value, with the rest of the base around it: along the last axis first.
NodeId as_concat(Rewriter& graph, const GraphNode& scatter, const std::vector<std::int64_t>& box) {
  const Extents starts = graph.graph().view(scatter).starts();
  NodeId result = scatter.operands[1];
  if (graph[result].shape != box) {
    result = graph.add(
        {.kind = NodeKind::reshape, .type = scatter.type, .operands = {result}, .shape = box});
  }
  std::vector<NodeId> slabs = {scatter.operands[0]};
  for (int axis = 0; axis + 1 < scatter.rank(); ++axis) {
    slabs.push_back(graph.slice(slabs.back(), axis, starts[axis], starts[axis] + box[axis]));
  }
  for (int axis = scatter.rank() - 1; axis >= 0; --axis) {
    result = graph.concat(
        {graph.slice(slabs[axis], axis, 0, starts[axis]), result,
         graph.slice(slabs[axis], axis, starts[axis] + box[axis], scatter.shape[axis])},
        axis);
  }
  return result;
}

NodeId in_memory(Rewriter& graph, GraphNode scatter) {
  if (graph[scatter.operands[0]].kind == NodeKind::destination) {
    for (NodeId& operand : std::span(scatter.operands).subspan(1)) operand = graph.alias(operand);
  } else {
    scatter.operands[0] = graph.alias(scatter.operands[0], Reason::scattered_into);
  }
  return graph.add(std::move(scatter));
}

/// Cores cannot share bins without atomics, which are slow and add in no fixed order. So each block
/// of the values gets bins of its own, which are added up after.
NodeId with_private_bins(Rewriter& graph, const GraphNode& scatter, int axis, std::int64_t wanted) {
  const std::vector<std::int64_t> shape = graph[scatter.operands[1]].shape;
  const std::int64_t length = shape[axis] / wanted;
  const std::int64_t count = shape[axis] / length;
  GraphNode bins = scatter;
  GraphNode rest = scatter;
  bins.shape.insert(bins.shape.begin(), count);
  bins.operands[0] = graph.identity(Op::add, scatter.type, bins.shape);
  for (std::size_t k = 1; k < scatter.operands.size(); ++k) {
    const NodeId whole = graph.broadcast(scatter.operands[k], shape);
    bins.operands[k] = graph.blocks(whole, axis, length);
    rest.operands[k] = graph.slice(whole, axis, count * length, shape[axis]);
  }
  // Every axis of the base moves up by one, and the blocks step along the new first.
  std::vector<std::int64_t>& words = bins.attributes;
  for (std::size_t k = 0; k < shape.size(); ++k) ++words[2 * k];
  for (std::int64_t& indexed : std::span(words).last(scatter.operands.size() - 2)) ++indexed;
  words.insert(words.begin() + 2 * std::ssize(shape), 0);
  words.insert(words.begin() + std::ptrdiff_t{2} * axis, {0, 1});

  // A scan and not a reduction, which would start from +0 and so change a -0 that nothing added to.
  const NodeId totals = graph.add(
      {NodeKind::scan, Op::add, scatter.type, {in_memory(graph, bins)}, bins.shape, {0, 0}});
  std::vector<Rewriter::Axis> others = graph.axes_of(totals);
  others.erase(others.begin());
  const NodeId base = count * length < shape[axis] ? in_memory(graph, rest) : scatter.operands[0];
  return graph.map(Op::add, {base, graph.view(totals, others, {count - 1})});
}

NodeId plan_scatter(Rewriter& graph, const GraphNode& scatter, const Target& target) {
  const std::vector<std::int64_t> shape = graph[scatter.operands[1]].shape;
  const std::int64_t values = element_count(shape);
  if (graph[scatter.operands[0]].kind == NodeKind::destination) return in_memory(graph, scatter);
  if (const auto box = box_of(graph.graph(), scatter);
      box && is_large_update(values, scatter.size())) {
    return as_concat(graph, scatter, *box);
  }
  if (target.is_simd() && scatter.op == Op::add &&
      std::max<int>(scatter.rank(), shape.size()) < max_rank) {
    // A block has enough values to repay a thread, and the clearing and adding up of its bins.
    const std::int64_t blocks =
        std::min(target.parallelism, values / std::max<std::int64_t>(8 * scatter.size(), 16384));
    for (int axis = 0; blocks > 1 && axis < std::ssize(shape); ++axis) {
      if (graph.graph().view(scatter).step(axis) != 0 || shape[axis] < blocks) continue;
      return with_private_bins(graph, scatter, axis, blocks);
    }
  }
  return in_memory(graph, scatter);
}

}  // namespace

Graph plan_updates(const Graph& graph, const Target& target) {
  return Rewriter::run(graph, [&](Rewriter& rewriter, GraphNode node, NodeId /*id*/) {
    return node.kind == NodeKind::scatter ? plan_scatter(rewriter, node, target)
                                          : rewriter.add(std::move(node));
  });
}

bool separate_overlaps(Graph& graph, const Fusion& fusion) {
  if (fusion.groups.empty()) return false;
  const Group& last = fusion.groups.back();
  const GraphNode& scatter = graph[last.stored[0]];
  if (scatter.kind != NodeKind::scatter) return false;
  const GraphNode& destination = graph[scatter.operands[0]];
  if (destination.kind != NodeKind::destination) return false;

  const Extents overlapping = Extents(destination.attributes).subspan(2 + destination.rank());
  const auto is_hazard = [&](const Use& read) {
    const GraphNode& input = graph[read.node];
    if (!input.is_input() || std::ranges::count(overlapping, input.slot()) == 0) return false;
    return scatter.operands.size() > 2 || read.index != last.index ||
           input.slot() != destination.slot() || input.offset() != destination.offset() ||
           !std::ranges::equal(input.strides(), destination.strides());
  };
  if (std::ranges::none_of(last.reads, is_hazard)) return false;
  for (const NodeId id : std::span(scatter.operands).subspan(1))
    graph.nodes[id].must_store = Reason::overlap;
  return true;
}

}  // namespace ingot::jit

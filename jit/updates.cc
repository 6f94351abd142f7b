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
  if (graph[scatter.operands[0]].kind != NodeKind::destination) {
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
    const std::int64_t blocks = std::min(
        target.parallelism, values / std::max(8 * scatter.size(), target.block_elements()));
    for (int axis = 0; blocks > 1 && axis < std::ssize(shape); ++axis) {
      if (graph.graph().view(scatter).step(axis) != 0 || shape[axis] < blocks) continue;
      return with_private_bins(graph, scatter, axis, blocks);
    }
  }
  return in_memory(graph, scatter);
}

/// The node that says where this one overwrites an input, if it does.
const GraphNode* overwritten_by(const Graph& graph, const GraphNode& node) {
  if (node.kind == NodeKind::assign) return &node;
  if (node.kind != NodeKind::scatter) return nullptr;
  const GraphNode& base = graph[node.operands[0]];
  return base.kind == NodeKind::destination ? &base : nullptr;
}

/// The operands that make up what a node writes.
template <class Node>
auto written_operands(Node& node) {
  return std::span(node.operands).subspan(node.kind == NodeKind::scatter ? 1 : 0);
}

/// Whether a write of this group could change what it, or a later one, reads. A group reads an
/// element before it writes that very element.
bool is_hazard(const Graph& graph, const GraphNode& writer, std::span<const Group> from_here) {
  const GraphNode* target = overwritten_by(graph, writer);
  if (target == nullptr) return false;
  const bool in_order = writer.operands.size() <= 2;
  for (const Group& group : from_here) {
    for (const Use& read : group.reads) {
      const GraphNode& input = graph[read.node];
      if (!input.is_input() || std::ranges::count(target->overlapping(), input.slot()) == 0)
        continue;
      const bool same_element = in_order && &group == &from_here.front() &&
                                read.index == group.index && input.slot() == target->slot() &&
                                input.offset() == target->offset() &&
                                std::ranges::equal(input.strides(), target->strides());
      if (!same_element) return true;
    }
  }
  return false;
}

}  // namespace

Graph plan_updates(const Graph& graph, const Target& target) {
  return Rewriter::run(graph, [&](Rewriter& rewriter, GraphNode node, NodeId /*id*/) {
    // These nodes are the writer's own, so that they can be stored and nothing else with them.
    if (overwritten_by(rewriter.graph(), node) != nullptr) {
      for (NodeId& operand : written_operands(node)) operand = rewriter.alias(operand);
    }
    return node.kind == NodeKind::scatter ? plan_scatter(rewriter, node, target)
                                          : rewriter.add(std::move(node));
  });
}

bool separate_overlaps(Graph& graph, const Fusion& fusion) {
  bool found = false;
  for (std::span groups = fusion.groups; !groups.empty() && !found; groups = groups.subspan(1)) {
    found = std::ranges::any_of(groups.front().stored,
                                [&](NodeId id) { return is_hazard(graph, graph[id], groups); });
  }
  if (!found) return false;
  for (const GraphNode& node : graph.nodes) {
    if (overwritten_by(graph, node) == nullptr) continue;
    for (const NodeId id : written_operands(node)) graph.nodes[id].must_store = Reason::overlap;
  }
  return true;
}

}  // namespace ingot::jit

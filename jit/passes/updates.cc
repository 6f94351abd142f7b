#include "jit/passes/updates.h"

#include <algorithm>
#include <map>

#include "jit/graph/layout.h"
#include "jit/graph/rewriter.h"

namespace ingot::jit {
namespace {

/// The extents of the box that a scatter fills in order, if that is what it does.
std::optional<Sizes> box_of(const Graph& graph, const GraphNode& scatter) {
  const ViewOf<Size>& view = scatter.view();
  if (!view.indexed_axes.empty() || scatter.op != Op::positive) return std::nullopt;
  Sizes box(scatter.rank(), 1);
  std::int64_t previous = -1;
  for (int k = 0; const Size extent : graph[scatter.operands[1]].shape) {
    if (extent > 1) {
      if (view.steps[k] != 1 || view.axes[k] <= previous) return std::nullopt;
      box[previous = view.axes[k]] = extent;
    }
    ++k;
  }
  return box;
}

/// The value, with the rest of the base around it: along the last axis first.
NodeId as_concat(Rewriter& graph, const GraphNode& scatter, const Sizes& box) {
  const Sizes& starts = scatter.view().starts;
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

NodeId in_memory(Rewriter& graph, GraphNode scatter, bool may_overwrite = false) {
  if (!may_overwrite && graph[scatter.operands[0]].kind != NodeKind::destination) {
    scatter.operands[0] = graph.alias(scatter.operands[0], Reason::scattered_into);
  }
  return graph.add(std::move(scatter));
}

/// Cores cannot share bins without atomics, which are slow and add in no fixed order. So each block
/// of the values gets bins of its own, which are added up after.
NodeId with_private_bins(Rewriter& graph, const GraphNode& scatter, int axis, std::int64_t wanted) {
  const Sizes shape = graph[scatter.operands[1]].shape;
  const Size length = shape[axis] / wanted;
  const Size count = shape[axis] / length;
  GraphNode bins = scatter;
  GraphNode rest = scatter;
  bins.shape.insert(bins.shape.begin(), count);
  bins.operands[0] = graph.identity(scatter.op, scatter.type, bins.shape);
  for (std::size_t k = 1; k < scatter.operands.size(); ++k) {
    const NodeId whole = graph.broadcast(scatter.operands[k], shape);
    bins.operands[k] = graph.blocks(whole, axis, length);
    rest.operands[k] = graph.slice(whole, axis, count * length, shape[axis]);
  }
  // Every axis of the base moves up by one, and the blocks step along the new first.
  const ViewOf<Size>& old = scatter.view();
  ViewOf<Size>& view = bins.attributes.emplace<ViewOf<Size>>();
  for (int k = 0; k < old.rank(); ++k) {
    if (k == axis) view.add_axis(0, 1);
    view.add_axis(old.axes[k] + 1, old.steps[k]);
  }
  view.starts.emplace_back(0);
  for (const Size start : old.starts) view.starts.push_back(start);
  for (const std::int64_t indexed : old.indexed_axes) view.indexed_axes.push_back(indexed + 1);
  // A scan and not a reduction, which would start from +0 and so change a -0 that nothing added to.
  const NodeId totals = graph.add({NodeKind::scan,
                                   scatter.op,
                                   scatter.type,
                                   {in_memory(graph, bins)},
                                   bins.shape,
                                   ScanAttributes{.axis = 0}});
  std::vector<Rewriter::Axis> others = graph.axes_of(totals);
  others.erase(others.begin());
  const NodeId base = count * length < shape[axis] ? in_memory(graph, rest) : scatter.operands[0];
  return graph.map(scatter.op, {base, graph.view(totals, others, {count - 1})});
}

NodeId plan_scatter(Rewriter& graph, const GraphNode& scatter, const Target& target,
                    bool may_overwrite, bool keeps_layout) {
  const Sizes shape = graph[scatter.operands[1]].shape;
  const Size values = element_count(shape);
  if (graph[scatter.operands[0]].kind == NodeKind::destination) return in_memory(graph, scatter);
  if (const auto box = box_of(graph.graph(), scatter);
      box && keeps_layout && is_large_update(values.value(), scatter.size().value())) {
    return as_concat(graph, scatter, *box);
  }
  if (scatter.op != Op::positive && std::max<int>(scatter.rank(), shape.size()) < max_rank) {
    const std::int64_t blocks = bin_blocks(values, scatter.size(), target);
    for (int axis = 0; blocks > 1 && axis < std::ssize(shape); ++axis) {
      if (scatter.view().steps[axis] != 0 || shape[axis] < blocks) continue;
      return with_private_bins(graph, scatter, axis, blocks);
    }
  }
  return in_memory(graph, scatter, may_overwrite);
}

/// Whether a concat of a scatter's value and its base would have the base's order in memory.
bool lies_as_base(const Graph& graph, const Layouts& layouts, NodeId scatter) {
  const AxisOrder& base = layouts.orders[graph[scatter].operands[0]];
  const AxisOrder& value = layouts.orders[graph[scatter].operands[1]];
  return value.size() == base.size() ? value == base : std::ranges::is_sorted(base);
}

/// What reads each scatter, and the next scatter into it if that may overwrite it.
class Successions {
 public:
  explicit Successions(const Graph& graph) : graph_(graph) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      for (const NodeId operand : graph[id].operands) {
        if (graph[operand].kind == NodeKind::scatter) users_[operand].push_back(id);
      }
    }
    for (const NodeId id : graph.results) users_.erase(id);
    for (auto each = users_.begin(); each != users_.end();)
      each = keep_readers(each->first, each->second) ? std::next(each) : users_.erase(each);
  }

  /// Null unless the node is a scatter that the next one may overwrite.
  [[nodiscard]] const std::vector<NodeId>* readers_of(NodeId id) const {
    const auto found = users_.find(id);
    return found == users_.end() ? nullptr : &found->second;
  }

 private:
  /// Removes the next scatter from the users, and says whether all the others can be stored first.
  bool keep_readers(NodeId id, std::vector<NodeId>& users) const {
    const auto next = std::ranges::find_if(users, [&](NodeId user) {
      return graph_[user].kind == NodeKind::scatter && graph_[user].operands[0] == id;
    });
    if (next == users.end()) return false;
    const NodeId writer = *next;
    users.erase(next);
    std::int64_t read = 0;
    for (const NodeId user : users) {
      // A view can move up to its operand, but a gather has to wait for its indices.
      const GraphNode& node = graph_[user];
      if (node.kind != NodeKind::view &&
          (node.kind != NodeKind::gather || user > writer || node.operands[0] != id))
        return false;
      read += node.size().value();
    }
    return !is_large_update(read, graph_[id].size().value());
  }

  const Graph& graph_;
  std::map<NodeId, std::vector<NodeId>> users_;
};

}  // namespace

// A block has enough values to repay a thread, and the clearing and adding up of its bins.
std::int64_t bin_blocks(Size values, Size bins, const Target& target) {
  if (!target.is_simd()) return 1;
  const Size affordable = values / larger(8 * bins, target.block_elements());
  if (affordable < 16 * target.parallelism)
    return std::clamp<Size>(affordable, 1, target.parallelism).fixed();
  return std::min(power_of_two_above(affordable / 8), target.ample_groups());
}

const GraphNode* overwritten_by(const Graph& graph, const GraphNode& node) {
  if (node.kind == NodeKind::assign) return &node;
  if (node.kind != NodeKind::scatter) return nullptr;
  const GraphNode& base = graph[node.operands[0]];
  return base.kind == NodeKind::destination ? &base : nullptr;
}

Graph plan_updates(const Graph& graph, const Target& target) {
  if (std::ranges::none_of(graph.nodes, [](const GraphNode& node) {
        return node.kind == NodeKind::scatter || node.kind == NodeKind::assign;
      }))
    return graph;
  const Layouts layouts = choose_layouts(graph);
  const Successions successions(graph);
  // By the old numbers of the nodes that read a scatter before it is overwritten.
  std::map<NodeId, NodeId> stored_readers;
  return Rewriter::run(graph, [&](Rewriter& rewriter, GraphNode node, NodeId id) {
    if (const auto found = stored_readers.find(id); found != stored_readers.end())
      return found->second;
    const bool is_on_scatter =
        !node.operands.empty() && rewriter[node.operands[0]].kind == NodeKind::scatter;
    const std::vector<NodeId>* const readers =
        is_on_scatter ? successions.readers_of(graph[id].operands[0]) : nullptr;
    if (readers != nullptr && node.kind == NodeKind::gather)
      return stored_readers[id] = rewriter.alias(rewriter.add(std::move(node)), Reason::overlap);

    // These nodes are the writer's own, so that they can be stored and nothing else with them.
    if (overwritten_by(rewriter.graph(), node) != nullptr) {
      for (NodeId& operand : written_operands(node)) operand = rewriter.alias(operand);
    }
    if (node.kind != NodeKind::scatter) return rewriter.add(std::move(node));

    for (const NodeId reader : readers != nullptr ? *readers : std::span<const NodeId>())
      node.follows.push_back(stored_readers.at(reader));
    const NodeId planned =
        plan_scatter(rewriter, node, target, readers != nullptr, lies_as_base(graph, layouts, id));
    const std::vector<NodeId>* const own = successions.readers_of(id);
    if (own == nullptr || rewriter[planned].kind != NodeKind::scatter) return planned;
    for (const NodeId reader : *own) {
      if (graph[reader].kind != NodeKind::view) continue;
      GraphNode view = graph[reader];
      view.operands = {planned};
      stored_readers[reader] = rewriter.alias(rewriter.add(std::move(view)), Reason::overlap);
    }
    return planned;
  });
}

}  // namespace ingot::jit

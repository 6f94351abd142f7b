#include "jit/split.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "jit/layout.h"
#include "jit/rewriter.h"

namespace ingot::jit {
namespace {

/// The fewest rows in a block of columns. A processor's prefetcher follows about this many streams.
constexpr std::int64_t least_rows = 16;

/// A launch can be interrupted only between groups, so a longer row is always divided.
constexpr std::int64_t longest_whole = 1 << 24;

using AxisList = std::vector<std::int64_t>;

/// The blocks are `length` steps of `axis`, times the whole of the `inner` axes.
struct Blocking {
  int axis;
  std::int64_t length;
  AxisList inner;
};

class Splitter {
 public:
  Splitter(Rewriter& graph, const Target& target, const AxisOrder& order, bool in_memory)
      : graph_(graph), target_(target), order_(order), in_memory_(in_memory) {}

  NodeId reduce(Op op, NodeId x, const AxisList& axes) {
    const std::optional<Blocking> blocking = choose(x, axes);
    if (!blocking) return plain_reduce(op, x, axes);
    in_memory_ = true;
    if (op == Op::argmin || op == Op::argmax) return find(op, x, *blocking);
    return reduce(op, graph_.alias(partials(op, x, *blocking), Reason::partial), axes);
  }

  NodeId scan(Op op, NodeId x, int axis) {
    GraphNode node = {NodeKind::scan, op, graph_[x].type, {x}, graph_[x].shape, {axis, 0}};
    if (const std::optional<Blocking> blocking = choose(x, {axis})) {
      const NodeId totals =
          scan(op, graph_.alias(partials(op, x, *blocking), Reason::partial), axis);
      std::vector<std::int64_t> first = graph_[totals].shape;
      const std::int64_t count = std::exchange(first[axis], 1);
      node.operands.push_back(graph_.concat(
          {graph_.identity(op, node.type, first), graph_.slice(totals, axis, 0, count - 1)}, axis));
      node.attributes[1] = blocking->length;
    }
    return graph_.add(node);
  }

 private:
  /// How many elements a block should combine, or 0 if one level will do.
  [[nodiscard]] std::int64_t block_size(std::int64_t outputs, std::int64_t length,
                                        std::int64_t columns) const {
    const std::int64_t most = target_.block_elements();
    if (columns == 1 || !in_memory_) {
      if (outputs >= target_.parallelism) return length > longest_whole ? most : 0;
      if (!target_.is_gpu() || length <= most) return most;
      // A GPU needs so many groups that it is worth making them smaller.
      return std::clamp(power_of_two_above(outputs * length / (4 * target_.parallelism)),
                        std::max<std::int64_t>(most / 8, 2), most);
    }
    const std::int64_t rows = std::max(least_rows, most / columns);
    if (target_.is_simd()) return rows;
    // Each work-item takes a column, or if there are few columns a group shares them.
    if (outputs >= target_.busy_lanes()) return 0;
    // Reading a small table across its rows costs less than another launch.
    if (target_.is_gpu() && length <= most / 4 && outputs * length <= 32 * most) return 0;
    return columns < 32 ? rows : 4 * least_rows;
  }

  [[nodiscard]] std::optional<Blocking> choose(NodeId x, const AxisList& axes) const {
    const GraphNode& node = graph_[x];
    if (node.size() == 0 || node.rank() == max_rank) return std::nullopt;
    AxisList combined;  // From the fastest in memory.
    std::int64_t columns = 1;
    std::int64_t length = 1;
    for (const int axis : std::views::reverse(order_)) {
      if (std::ranges::count(axes, axis) > 0) {
        combined.push_back(axis);
        length *= node.shape[axis];
      } else if (length == 1) {
        columns *= node.shape[axis];
      }
    }
    std::int64_t wanted = block_size(node.size() / length, length, columns);
    if (wanted == 0 || length <= 2 * wanted) return std::nullopt;
    auto axis = combined.begin();
    for (; node.shape[*axis] < wanted; ++axis) wanted = ceil_divide(wanted, node.shape[*axis]);
    return Blocking{static_cast<int>(*axis), wanted, {combined.begin(), axis}};
  }

  NodeId plain_reduce(Op op, NodeId x, const AxisList& axes) {
    const bool finds = op == Op::argmin || op == Op::argmax;
    GraphNode node = {NodeKind::reduce, op,  finds ? int64 : graph_[x].type, {x},
                      graph_[x].shape,  axes};
    for (const std::int64_t axis : axes) node.shape[axis] = 1;
    return graph_.add(node);
  }

  /// The result of each block, along the blocked axis. The last block may be shorter.
  NodeId partials(Op op, NodeId x, const Blocking& blocking) {
    const auto& [axis, length, inner] = blocking;
    AxisList axes = {axis + 1};
    for (const std::int64_t other : inner) axes.push_back(other + (other > axis));
    const NodeId whole = plain_reduce(op, graph_.blocks(x, axis, length), axes);
    std::vector<Rewriter::Axis> kept = graph_.axes_of(whole);
    kept.erase(kept.begin() + axis + 1);
    std::vector<NodeId> pieces = {graph_.view(whole, kept)};

    if (const std::int64_t extent = graph_[x].shape[axis]; extent % length != 0) {
      axes = inner;
      axes.push_back(axis);
      pieces.push_back(
          plain_reduce(op, graph_.slice(x, axis, extent - extent % length, extent), axes));
    }
    return graph_.concat(pieces, axis);
  }

  /// Finds the best block, and then looks up where that block's best lies.
  NodeId find(Op op, NodeId x, const Blocking& blocking) {
    const int axis = blocking.axis;
    const NodeId bests = partials(op == Op::argmin ? Op::minimum : Op::maximum, x, blocking);
    std::vector<Rewriter::Axis> along(graph_[x].rank(), {0, 1, 0});
    along[axis] = {0, graph_[bests].shape[axis], blocking.length};
    const NodeId starts = graph_.view(
        graph_.add({.kind = NodeKind::iota, .type = int64, .shape = {graph_[x].shape[axis]}}),
        along);
    const NodeId places =
        graph_.alias(graph_.map(Op::add, {partials(op, x, blocking), starts}), Reason::partial);

    const NodeId winner = reduce(op, graph_.alias(bests, Reason::partial), {axis});
    GraphNode lookup = graph_[graph_.slice(places, axis, 0, 1)];
    lookup.kind = NodeKind::gather;
    lookup.operands.push_back(winner);
    lookup.attributes.push_back(axis);
    return graph_.add(lookup);
  }

  Rewriter& graph_;
  const Target& target_;
  const AxisOrder& order_;
  bool in_memory_;
};

}  // namespace

Graph split_long_axes(const Graph& graph, const Target& target) {
  const Layouts layouts = choose_layouts(graph);
  return Rewriter::run(graph, [&](Rewriter& rewriter, GraphNode node, NodeId id) {
    if (node.kind != NodeKind::reduce && node.kind != NodeKind::scan)
      return rewriter.add(std::move(node));
    const NodeId operand = graph[id].operands[0];
    Splitter splitter(rewriter, target, layouts.orders[operand], layouts.in_memory[operand]);
    return node.kind == NodeKind::reduce
               ? splitter.reduce(node.op, node.operands[0], node.attributes)
               : splitter.scan(node.op, node.operands[0], node.axis());
  });
}

}  // namespace ingot::jit

#include "jit/passes/split.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "jit/graph/layout.h"
#include "jit/graph/rewriter.h"
#include "jit/graph/sum_order.h"

namespace ingot::jit {
namespace {

/// The fewest rows in a block of columns. A processor's prefetcher follows about this many streams.
constexpr std::int64_t least_rows = 16;

/// A launch can be interrupted only between groups, so a longer row is always divided.
constexpr std::int64_t longest_whole = 1 << 24;
/// A longer row leaves the cache before a fused kernel could read it again.
constexpr std::int64_t longest_cached = 1 << 18;

/// The most results of blocks that are stored, if the operand itself is not in memory.
constexpr std::int64_t most_stored = 1 << 20;

using AxisList = std::vector<std::int64_t>;

/// The blocks are `length` steps of `axis`, times the whole of the `inner` axes.
struct Blocking {
  int axis;
  std::int64_t length;
  AxisList inner;
  bool keeps_order;
};

class Splitter {
 public:
  Splitter(Rewriter& graph, const Target& target, const AxisOrder& order, bool in_memory)
      : graph_(graph), target_(target), order_(order), in_memory_(in_memory) {}

  NodeId reduce(Op op, NodeId x, const AxisList& axes) {
    const std::optional<Blocking> blocking = choose(NodeKind::reduce, op, x, axes);
    if (!blocking) return plain_reduce(op, x, axes);
    if (op == Op::argmin || op == Op::argmax) {
      in_memory_ = true;
      return find(op, x, *blocking);
    }
    // The blocks of a broadcast could be huge, and are there only to keep the order of a sum.
    const NodeId blocks = partials(op, x, *blocking);
    const bool is_stored =
        in_memory_ || !blocking->keeps_order || graph_[blocks].size().value() <= most_stored;
    in_memory_ = is_stored;
    return reduce(op, is_stored ? graph_.alias(blocks, reason_for(op, blocks, axes)) : blocks,
                  axes);
  }

  NodeId scan(Op op, NodeId x, int axis) {
    GraphNode node = {NodeKind::scan,      op, graph_[x].type, {x}, graph_[x].shape,
                      ScanAttributes{axis}};
    if (const std::optional<Blocking> blocking = choose(NodeKind::scan, op, x, {axis})) {
      const NodeId totals =
          scan(op, graph_.alias(partials(op, x, *blocking), Reason::partial), axis);
      Sizes first = graph_[totals].shape;
      const Size count = std::exchange(first[axis], 1);
      node.operands.push_back(graph_.concat(
          {graph_.identity(op, node.type, first), graph_.slice(totals, axis, 0, count - 1)}, axis));
      node.as<ScanAttributes>().block = blocking->length;
    }
    return graph_.add(node);
  }

 private:
  [[nodiscard]] Reason reason_for(Op op, NodeId blocks, const AxisList& axes) const {
    Sizes result = graph_[blocks].shape;
    for (const std::int64_t axis : axes) result[axis] = 1;
    if (graph_[blocks].type != bool_ || !element_count(result).is(1)) return Reason::partial;
    return op == Op::add || op == Op::maximum ? Reason::partial_any : Reason::partial_all;
  }

  /// How many elements a block should combine, or 0 if one level will do.
  [[nodiscard]] std::int64_t block_size(Size outputs, Size length, Size columns,
                                        bool keeps_order) const {
    const std::int64_t most = target_.block_elements();
    if (columns == 1 || (!in_memory_ && !keeps_order)) {
      if (outputs >= target_.parallelism)
        return length > (outputs < target_.ample_groups() ? longest_cached : longest_whole) ? most
                                                                                            : 0;
      if (!target_.is_gpu() || length <= most) return most;
      // A GPU needs so many groups that it is worth making them smaller.
      return std::clamp(power_of_two_above(outputs * length / (4 * target_.parallelism)),
                        std::max<std::int64_t>(most / 8, 2), most);
    }
    const std::int64_t rows =
        columns * least_rows >= most ? least_rows : most / power_of_two_above(columns);
    if (target_.is_simd()) return rows;
    // Each work-item takes a column, or if there are few columns a group shares them.
    if (outputs >= target_.busy_lanes()) return 0;
    // Reading a small table across its rows costs less than another launch.
    if (target_.is_gpu() && length <= most / 4 && outputs * length <= 32 * most) return 0;
    return columns < 32 ? rows : 4 * least_rows;
  }

  [[nodiscard]] std::optional<Blocking> choose(NodeKind kind, Op op, NodeId x,
                                               const AxisList& axes) const {
    const GraphNode& node = graph_[x];
    if (node.size() == 0 || node.rank() == max_rank) return std::nullopt;
    AxisList combined;  // From the fastest in memory.
    Size outputs = 1;
    Size columns = 1;
    Size length = 1;
    for (const int axis : std::views::reverse(order_)) {
      if (std::ranges::count(axes, axis) > 0) {
        combined.push_back(axis);
        length *= node.shape[axis];
      } else {
        outputs *= node.shape[axis];
        if (length == 1) columns = outputs;
      }
    }
    const bool keeps_order = depends_on_order(kind, op, node.type);
    std::int64_t wanted = block_size(outputs, length, columns, keeps_order);
    if (wanted == 0 || length <= 2 * wanted) return std::nullopt;
    auto axis = combined.begin();
    for (; axis != combined.end() && node.shape[*axis] < wanted; ++axis)
      wanted = ceil_divide(wanted, power_of_two_above(node.shape[*axis] + 1) / 2);
    // Each extent was rounded down, so all of them together may fall short of one block.
    if (axis == combined.end()) return std::nullopt;
    return Blocking{static_cast<int>(*axis), wanted, {combined.begin(), axis}, keeps_order};
  }

  NodeId plain_reduce(Op op, NodeId x, const AxisList& axes) {
    const bool finds = op == Op::argmin || op == Op::argmax;
    GraphNode node = {
        NodeKind::reduce,      op, finds ? int64 : graph_[x].type, {x}, graph_[x].shape,
        ReduceAttributes{axes}};
    for (const std::int64_t axis : axes) node.shape[axis] = 1;
    return graph_.add(node);
  }

  /// The result of each block, along the blocked axis. The last block may be shorter.
  NodeId partials(Op op, NodeId x, const Blocking& blocking) {
    const auto& [axis, length, inner, keeps_order] = blocking;
    AxisList axes = {axis + 1};
    for (const std::int64_t other : inner) axes.push_back(other + (other > axis));
    const NodeId whole = plain_reduce(op, graph_.blocks(x, axis, length), axes);
    std::vector<Rewriter::Axis> kept = graph_.axes_of(whole);
    kept.erase(kept.begin() + axis + 1);
    std::vector<NodeId> pieces = {graph_.view(whole, kept)};

    if (const Size extent = graph_[x].shape[axis]; extent % length != 0) {
      axes = inner;
      axes.push_back(axis);
      pieces.push_back(
          plain_reduce(op, graph_.slice(x, axis, extent - extent % length, extent), axes));
    }
    return graph_.concat(pieces, axis);
  }

  /// Finds the first of the best blocks, and then searches only that. A short last block goes back
  /// over elements that are worse.
  NodeId find(Op op, NodeId x, const Blocking& blocking) {
    const int axis = blocking.axis;
    const NodeId bests = partials(op == Op::argmin ? Op::minimum : Op::maximum, x, blocking);
    const NodeId winner = reduce(op, graph_.alias(bests, Reason::partial), {axis});
    const Size extent = graph_[x].shape[axis];
    const NodeId counts = graph_.add({.kind = NodeKind::iota, .type = int64, .shape = {extent}});
    const auto number = [&](Size value) { return graph_.slice(counts, 0, value, value + 1); };
    const NodeId start =
        graph_.map(Op::minimum, {graph_.map(Op::multiply, {winner, number(blocking.length)}),
                                 number(extent - blocking.length)});
    GraphNode block = graph_[graph_.slice(x, axis, 0, blocking.length)];
    block.kind = NodeKind::gather;
    block.operands.push_back(start);
    block.as<ViewOf<Size>>().indexed_axes.push_back(axis);
    return graph_.map(Op::add, {plain_reduce(op, graph_.add(block), {axis}), start});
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
               ? splitter.reduce(node.op, node.operands[0],
                                 {node.reduced_axes().begin(), node.reduced_axes().end()})
               : splitter.scan(node.op, node.operands[0], node.axis());
  });
}

}  // namespace ingot::jit

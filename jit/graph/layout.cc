#include "jit/layout.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace ingot::jit {
namespace {

/// For each axis, roughly how far apart its elements lie in the inputs. 0 where nothing is known.
using Spacing = std::vector<double>;

bool is_complete(const GraphNode& node, const Spacing& spacing) {
  for (int axis = 0; axis < node.rank(); ++axis) {
    if (node.shape[axis] > 1 && spacing[axis] == 0) return false;
  }
  return true;
}

/// Axes of extent 1 keep their places, so that equal layouts are equal orders.
AxisOrder order_of(const GraphNode& node, const Spacing& spacing) {
  AxisOrder order(node.rank());
  std::iota(order.begin(), order.end(), 0);
  if (!is_complete(node, spacing)) return order;
  const auto is_long = [&](int axis) { return node.shape[axis] > 1; };
  AxisOrder moving;
  std::ranges::copy_if(order, std::back_inserter(moving), is_long);
  std::ranges::stable_sort(moving, std::greater<>(), [&](int axis) { return spacing[axis]; });
  for (auto next = moving.begin(); int& axis : order) {
    if (is_long(axis)) axis = *next++;
  }
  return order;
}

Spacing magnitudes(Extents strides) {
  Spacing spacing;
  for (const std::int64_t stride : strides)
    spacing.push_back(std::abs(static_cast<double>(stride)));
  return spacing;
}

Spacing in_row_order(const GraphNode& node) { return magnitudes(row_major_strides(node.shape)); }

/// Operands that span every axis decide; when they disagree, the result is row-major.
Spacing agreed(const Graph& graph, const GraphNode& node, const std::vector<Spacing>& spacings) {
  Spacing result(node.rank());
  for (const NodeId operand : node.elementwise()) {
    Spacing own(node.rank() - graph[operand].rank());
    for (int axis = 0; axis < graph[operand].rank(); ++axis) {
      own.push_back(graph[operand].shape[axis] > 1 ? spacings[operand][axis] : 0);
    }
    if (!is_complete(node, own)) continue;
    if (is_complete(node, result) && order_of(node, own) != order_of(node, result)) {
      return in_row_order(node);
    }
    result = std::move(own);
  }
  return result;
}

Spacing spacing_of(const Graph& graph, const GraphNode& node,
                   const std::vector<Spacing>& spacings) {
  Spacing spacing(node.rank());
  switch (node.kind) {
    case NodeKind::input:
    case NodeKind::assign:
    case NodeKind::destination: return magnitudes(node.strides());
    case NodeKind::scalar:
    case NodeKind::identity:
    case NodeKind::iota:
    case NodeKind::gather: break;
    case NodeKind::reduce:
    case NodeKind::scan:
    case NodeKind::check:
    case NodeKind::scatter: return spacings[node.operands[0]];
    case NodeKind::concat:
      return spacings[std::ranges::max(node.operands, {},
                                       [&](NodeId id) { return graph[id].size(); })];
    case NodeKind::call:
    case NodeKind::sweep:
    case NodeKind::map: return agreed(graph, node, spacings);
    case NodeKind::view:
      for (int k = 0; k < node.rank(); ++k) {
        const auto step = static_cast<double>(graph.view(node).step(k));
        if (step != 0)
          spacing[k] = std::abs(step) * spacings[node.operands[0]][graph.view(node).axis(k)];
      }
      break;
    case NodeKind::reshape:
      return is_complete(graph[node.operands[0]], spacings[node.operands[0]]) ? in_row_order(node)
                                                                              : spacing;
    case NodeKind::library:
    case NodeKind::copy: return in_row_order(node);
  }
  return spacing;
}

}  // namespace

Layouts choose_layouts(const Graph& graph) {
  std::vector<Spacing> spacings;
  Layouts layouts;
  for (const GraphNode& node : graph.nodes) {
    spacings.push_back(spacing_of(graph, node, spacings));
    layouts.orders.push_back(order_of(node, spacings.back()));
    layouts.in_memory.push_back(is_complete(node, spacings.back()));
  }
  return layouts;
}

void drop_needless_copies(Graph& graph) {
  const Layouts layouts = choose_layouts(graph);
  for (NodeId& result : graph.results) {
    if (graph[result].kind != NodeKind::copy) continue;
    const NodeId source = graph[result].operands[0];
    if (graph[source].is_input() || std::ranges::count(graph.results, source) > 0) continue;
    if (std::ranges::is_sorted(layouts.orders[source])) result = source;
  }
  while (graph.nodes.back().kind == NodeKind::copy &&
         std::ranges::count(graph.results, graph.size() - 1) == 0)
    graph.nodes.pop_back();
}

Strides dense_strides(Extents shape, const AxisOrder& order) {
  Strides strides = shape;
  std::int64_t stride = 1;
  for (const int axis : std::views::reverse(order)) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

}  // namespace ingot::jit

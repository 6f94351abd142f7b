#include "jit/graph/layout.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace ingot::jit {
namespace {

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

Spacing magnitudes(Sizes strides) {
  for (Size& stride : strides) stride = std::max(stride, -stride);
  return strides;
}

Spacing in_row_order(const GraphNode& node) { return row_major_strides(node.shape); }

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
    case NodeKind::destination: return magnitudes(node.memory().strides);
    case NodeKind::scalar:
    case NodeKind::identity:
    case NodeKind::iota:
    case NodeKind::gather: break;
    case NodeKind::reduce:
    case NodeKind::scan:
    case NodeKind::check:
    case NodeKind::scatter: return spacings[node.operands[0]];
    case NodeKind::concat: {
      const Spacing& largest = spacings[std::ranges::max(
          node.operands, {}, [&](NodeId id) { return graph[id].size(); })];
      return is_complete(node, largest) ? dense_strides(node.shape, order_of(node, largest))
                                        : largest;
    }
    case NodeKind::call:
    case NodeKind::sweep:
    case NodeKind::map: return agreed(graph, node, spacings);
    case NodeKind::view:
      for (int k = 0; k < node.rank(); ++k) {
        const Size step = node.view().steps[k];
        if (step != 0)
          spacing[k] = std::max(step, -step) * spacings[node.operands[0]][node.view().axes[k]];
      }
      break;
    case NodeKind::reshape:
      return is_complete(graph[node.operands[0]], spacings[node.operands[0]]) ? in_row_order(node)
                                                                              : spacing;
    case NodeKind::library:
    case NodeKind::segment:
    case NodeKind::contraction:
    case NodeKind::copy: return in_row_order(node);
  }
  return spacing;
}

}  // namespace

bool is_complete(const GraphNode& node, const Spacing& spacing) {
  for (int axis = 0; axis < node.rank(); ++axis) {
    if (node.shape[axis] > 1 && spacing[axis] == 0) return false;
  }
  return true;
}

Layouts choose_layouts(const Graph& graph) {
  Layouts layouts;
  std::vector<Spacing>& spacings = layouts.spacings;
  for (const GraphNode& node : graph.nodes) {
    Spacing spacing = spacing_of(graph, node, spacings);
    const bool is_known = is_complete(node, spacing);
    const auto spans_memory = [&](NodeId id) {
      return layouts.in_memory[id] &&
             (node.kind != NodeKind::map || graph[id].size() == node.size());
    };
    const bool is_anew = node.operands.empty() || node.kind == NodeKind::copy ||
                         node.kind == NodeKind::library || node.kind == NodeKind::segment ||
                         node.kind == NodeKind::contraction;
    layouts.in_memory.push_back(is_known &&
                                (is_anew || std::ranges::any_of(node.operands, spans_memory)));
    layouts.orders.push_back(order_of(node, spacing));
    const bool computes =
        !node.operands.empty() && node.kind != NodeKind::view && node.kind != NodeKind::assign;
    spacings.push_back(is_known || !computes ? std::move(spacing) : in_row_order(node));
  }
  return layouts;
}

Sizes dense_strides(const Sizes& shape, const AxisOrder& order) {
  Sizes strides = shape;
  Size stride = 1;
  for (const int axis : std::views::reverse(order)) {
    strides[axis] = stride;
    stride *= std::max<Size>(shape[axis], 1);
  }
  return strides;
}

}  // namespace ingot::jit

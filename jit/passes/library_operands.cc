#include "jit/passes/library_operands.h"

#include <algorithm>

#include "jit/graph/layout.h"
#include "jit/graph/rewriter.h"

namespace ingot::jit {
namespace {

struct Reading {
  NodeId source;
  /// Its offset counts from the source's first element.
  WindowOf<Size> window;
};

WindowOf<Size> window_on(const GraphNode& node, const Sizes& strides) {
  return {node.type, node.shape, strides};
}

std::int64_t distinct_elements(const WindowOf<Size>& window) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < window.shape.size(); ++axis)
    count *= window.strides[axis].value() != 0 ? window.shape[axis].value() : 1;
  return count;
}

/// Goes beneath each view, unless that means computing much that the view leaves out.
Reading find_reading(const Graph& graph, const Layouts& layouts, NodeId id) {
  const GraphNode& node = graph[id];
  Reading own = {id,
                 window_on(node, node.is_input() ? node.memory().strides
                                                 : dense_strides(node.shape, layouts.orders[id]))};
  if (node.kind != NodeKind::view && node.kind != NodeKind::reshape) return own;

  Reading reading = find_reading(graph, layouts, node.operands[0]);
  const WindowOf<Size>& beneath = reading.window;
  std::optional<Sizes> strides;
  Size offset = beneath.offset;
  if (node.kind == NodeKind::reshape) {
    strides = reshaped_strides(beneath.shape, beneath.strides, node.shape);
  } else {
    strides = node.view().strides_on(beneath.strides);
    offset += node.view().offset_on(beneath.strides);
  }
  if (!strides) return own;
  reading.window = window_on(node, *strides);
  reading.window.offset = offset;
  const GraphNode& source = graph[reading.source];
  const bool is_stored =
      source.is_input() || source.kind == NodeKind::library || source.kind == NodeKind::contraction;
  return is_stored || source.size().value() <= 2 * distinct_elements(reading.window) ? reading
                                                                                     : own;
}

/// A kernel transposes much faster than a library gathers, and cuFFT wants rows without gaps.
/// LAPACK's operands are copied anyway. A generated sort has one stride between its rows.
bool can_read(Procedure procedure, const WindowOf<Size>& window, const Target& target) {
  if (procedure == Procedure::matmul) return suits_blas(window);
  if (is_fourier(procedure) || procedure == Procedure::loop)
    return is_row_major(window.shape, window.strides);
  if (is_sorting(procedure) && target.library_for(procedure).empty() &&
      !reshaped_strides(window.shape, window.strides, Sizes{window.problems(1), window.extent(-1)}))
    return false;
  return core_rank(procedure) == 2 || window.extent(-1) == 1 || window.stride(-1) == 1;
}

}  // namespace

Graph place_library_operands(const Graph& graph, const Target& target) {
  const Layouts layouts = choose_layouts(graph);
  std::vector<int> readers(graph.size());
  for (const NodeId id : graph.results) ++readers[id];
  for (const GraphNode& node : graph.nodes) {
    for (const NodeId operand : node.operands) ++readers[operand];
  }

  std::vector<NodeId> renamed;
  return Rewriter::run(graph, [&](Rewriter& rewriter, GraphNode node, NodeId id) {
    // Such a reshape becomes the call itself, which saves a copy if it is a result.
    const NodeId beneath = node.kind == NodeKind::reshape ? graph[id].operands[0] : -1;
    const bool reshapes_call = beneath >= 0 &&
                               rewriter[node.operands[0]].kind == NodeKind::library &&
                               readers[beneath] == 1;
    if (reshapes_call) {
      node = GraphNode(rewriter[node.operands[0]]);
      node.shape = graph[id].shape;
    } else if (node.kind == NodeKind::library) {
      LibraryCallOf<Size> call = {node.procedure(),
                                  node.as<LibraryAttributes>().option,
                                  {},
                                  window_on(node, row_major_strides(node.shape)),
                                  node.subplan()};
      for (std::size_t k = 0; k < node.operands.size(); ++k) {
        const GraphNode& operand = graph[graph[id].operands[k]];
        Reading reading = find_reading(graph, layouts, graph[id].operands[k]);
        const GraphNode& source = graph[reading.source];
        if (can_read(call.procedure, reading.window, target) &&
            (source.is_input() || !source.operands.empty())) {
          node.operands[k] = renamed[reading.source];
        } else {
          node.operands[k] = rewriter.add({.kind = NodeKind::copy,
                                           .type = operand.type,
                                           .operands = {node.operands[k]},
                                           .shape = operand.shape});
          reading.window = window_on(operand, row_major_strides(operand.shape));
        }
        call.operands.push_back(std::move(reading.window));
      }
      node.call = std::make_shared<const LibraryCallOf<Size>>(std::move(call));
    }
    const NodeId added = rewriter.add(std::move(node));
    if (reshapes_call) std::ranges::replace(renamed, NodeId{renamed[beneath]}, added);
    return renamed.emplace_back(added);
  });
}

}  // namespace ingot::jit

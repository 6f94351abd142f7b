// Graphs as text.
#include <fmt/format.h>

#include <algorithm>

#include "jit/graph.h"

namespace ingot::jit {
namespace {

/// Where a view reads its operand, such as "[i1, 2*i0 + 1]".
std::string view_text(ViewAttributes view, std::span<const std::string> operands) {
  std::vector<std::string> axes(view.starts().size());
  const auto append = [](std::string& sum, const std::string& term) {
    sum += sum.empty() ? term : " + " + term;
  };
  for (std::size_t k = 0; k < view.rank; ++k) {
    if (view.step(k) == 0) continue;
    append(axes[view.axis(k)],
           view.step(k) == 1 ? fmt::format("i{}", k) : fmt::format("{}*i{}", view.step(k), k));
  }
  for (std::size_t k = 0; k < view.indices; ++k) {
    append(axes[view.indexed_axes()[k]], operands.last(view.indices)[k]);
  }
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::int64_t start = view.starts()[axis];
    if (start != 0 || axes[axis].empty()) append(axes[axis], std::to_string(start));
  }
  return fmt::format("[{}]", fmt::join(axes, ", "));
}

/// A node in terms of the text of its operands.
std::string node_text(const Graph& graph, const GraphNode& node,
                      const std::vector<std::string>& operands) {
  const auto call = [&](std::string_view name) {
    return fmt::format("{}({})", name, fmt::join(operands, ", "));
  };
  switch (node.kind) {
    case NodeKind::input:
    case NodeKind::destination:
      return fmt::format("input{}{}", node.slot(),
                         node.offset() == 0 ? "" : fmt::format("@{}", node.offset()));
    case NodeKind::scalar: return fmt::format("scalar{}", node.attributes[0]);
    case NodeKind::iota: return "iota";
    case NodeKind::map:
      return call(node.op == Op::astype ? to_string(node.type) : info(node.op).name);
    case NodeKind::identity: return fmt::format("identity of {}", info(node.op).name);
    case NodeKind::view:
    case NodeKind::gather: return operands[0] + view_text(graph.view(node), operands);
    case NodeKind::scatter:
      return fmt::format("({} with {} {} {})", operands[0], view_text(graph.view(node), operands),
                         node.op == Op::add ? "+=" : "=", operands[1]);
    case NodeKind::concat: return call(fmt::format("concat<{}>", node.axis()));
    case NodeKind::reduce:
      return call(
          fmt::format("reduce<{}, {}>", info(node.op).name, fmt::join(node.attributes, ", ")));
    case NodeKind::scan: return call(fmt::format("scan<{}, {}>", info(node.op).name, node.axis()));
    case NodeKind::assign: return call(fmt::format("assign<input{}>", node.slot()));
    case NodeKind::call:
    case NodeKind::sweep: {
      const Routine& routine = node.routine();
      const std::string text = call(node.kind == NodeKind::call
                                        ? routine.name
                                        : fmt::format("sweep<{}, {}>", routine.name, node.axis()));
      return routine.outputs == 1
                 ? text
                 : text + "." + routine.variables[routine.inputs + node.output()].name;
    }
    case NodeKind::library: return call(to_string(node.procedure()));
    case NodeKind::check: return call("checked");
    case NodeKind::reshape: return call("reshape");
    case NodeKind::copy: return call("copy");
  }
  return {};
}

std::string number(NodeId id) { return fmt::format("%{}", id); }

std::string line_of(const Graph& graph, NodeId id) {
  const GraphNode& node = graph[id];
  std::vector<std::string> operands(node.operands.size());
  std::ranges::transform(node.operands, operands.begin(), number);
  std::string text =
      fmt::format("%{}: {} = {}", id, type_text(node), node_text(graph, node, operands));
  if (node.has_slot() && !is_row_major(node.shape, node.strides())) {
    text += " with strides " + to_string(Shape(node.strides()));
  }
  return text;
}

std::string abridged(const Graph& graph, NodeId id, const std::function<bool(NodeId)>& is_leaf,
                     int& nodes_left) {
  if (nodes_left-- <= 0) return "...";
  std::vector<std::string> operands;
  for (const NodeId operand : graph[id].operands) {
    operands.push_back(is_leaf(operand) ? number(operand)
                                        : abridged(graph, operand, is_leaf, nodes_left));
  }
  const bool is_alias = graph[id].kind == NodeKind::map && graph[id].op == Op::positive;
  return is_alias || graph[id].kind == NodeKind::copy ? operands[0]
                                                      : node_text(graph, graph[id], operands);
}

}  // namespace

std::string type_text(const GraphNode& node) {
  return fmt::format("{}[{}]", to_string(node.type), fmt::join(node.shape, ", "));
}

std::string to_string(const Graph& graph) {
  std::string text;
  for (NodeId id = 0; id < graph.size(); ++id) text += line_of(graph, id) + "\n";
  return text + fmt::format("return %{}\n", fmt::join(graph.results, ", %"));
}

std::string to_dot(const Graph& graph) {
  std::string text = "digraph ingot {\n  node [shape=box, fontname=monospace];\n";
  for (NodeId id = 0; id < graph.size(); ++id) {
    const bool is_result = std::ranges::count(graph.results, id) > 0;
    text += fmt::format("  n{} [label=\"{}\"{}];\n", id, line_of(graph, id),
                        is_result ? ", style=bold" : "");
    for (const NodeId operand : graph[id].operands)
      text += fmt::format("  n{} -> n{};\n", operand, id);
  }
  return text + "}\n";
}

std::string expression_text(const Graph& graph, NodeId id,
                            const std::function<bool(NodeId)>& is_leaf) {
  int nodes_left = 32;
  return abridged(graph, id, is_leaf, nodes_left);
}

}  // namespace ingot::jit

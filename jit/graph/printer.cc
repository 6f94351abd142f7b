// Graphs as text.
#include <fmt/format.h>

#include <algorithm>

#include "jit/graph/graph.h"

namespace ingot::jit {
namespace {

/// Where a view reads its operand, such as "[i1, 2*i0 + 1]".
std::string view_text(const ViewOf<Size>& view, std::span<const std::string> operands) {
  std::vector<std::string> axes(view.starts.size());
  const auto append = [](std::string& sum, const std::string& term) {
    sum += sum.empty() ? term : " + " + term;
  };
  for (int k = 0; k < view.rank(); ++k) {
    if (view.steps[k].is(0)) continue;
    append(axes[view.axes[k]],
           view.steps[k].is(1) ? fmt::format("i{}", k) : fmt::format("{}*i{}", view.steps[k], k));
  }
  for (int k = 0; k < view.indexed_axes.size(); ++k) {
    append(axes[view.indexed_axes[k]], operands.last(view.indexed_axes.size())[k]);
  }
  for (int axis = 0; axis < std::ssize(view.starts); ++axis) {
    const std::int64_t start = view.starts[axis].value();
    if (start != 0 || axes[axis].empty()) append(axes[axis], std::to_string(start));
  }
  return fmt::format("[{}]", fmt::join(axes, ", "));
}

/// A node in terms of the text of its operands.
std::string node_text(const GraphNode& node, const std::vector<std::string>& operands) {
  const auto call = [&](std::string_view name) {
    return fmt::format("{}({})", name, fmt::join(operands, ", "));
  };
  switch (node.kind) {
    case NodeKind::input:
    case NodeKind::destination:
      return fmt::format(
          "input{}{}", node.memory().slot,
          node.memory().offset.value() == 0 ? "" : fmt::format("@{}", node.memory().offset));
    case NodeKind::scalar: return fmt::format("scalar{}", node.as<ScalarAttributes>().value);
    case NodeKind::iota: return "iota";
    case NodeKind::map:
      return call(node.op == Op::astype ? to_string(node.type) : info(node.op).name);
    case NodeKind::identity: return fmt::format("identity of {}", info(node.op).name);
    case NodeKind::view:
    case NodeKind::gather: return operands[0] + view_text(node.view(), operands);
    case NodeKind::scatter:
      return fmt::format("({} with {} {}= {})", operands[0], view_text(node.view(), operands),
                         node.op == Op::add        ? "+"
                         : node.op == Op::positive ? ""
                                                   : info(node.op).name,
                         operands[1]);
    case NodeKind::concat: return call(fmt::format("concat<{}>", node.axis()));
    case NodeKind::reduce:
      return call(
          fmt::format("reduce<{}, {}>", info(node.op).name, fmt::join(node.reduced_axes(), ", ")));
    case NodeKind::scan: return call(fmt::format("scan<{}, {}>", info(node.op).name, node.axis()));
    case NodeKind::segment:
      return call(fmt::format("segment<{}, {}>", info(node.op).name, node.axis()));
    case NodeKind::assign: return call(fmt::format("assign<input{}>", node.memory().slot));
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
    case NodeKind::contraction: return call("contract");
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
  std::string text = fmt::format("%{}: {} = {}", id, type_text(node), node_text(node, operands));
  if (node.has_slot() && !is_row_major(node.shape, node.memory().strides)) {
    text += " with strides " + to_string(Shape(values_of(node.memory().strides)));
  }
  if (node.must_store) text += ", stored";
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
                                                      : node_text(graph[id], operands);
}

}  // namespace

std::string_view explain(Reason reason) {
  switch (reason) {
    case Reason::result: return "it is a result";
    case Reason::recomputed:
      return "computing it again at each use would cost more than storing it";
    case Reason::too_much_code: return "the kernel that uses it is as large as kernels get";
    case Reason::too_many_parameters: return "the kernel that uses it has no room for more inputs";
    case Reason::too_few_rows:
      return "many groups need each of its few values, and one computes them";
    case Reason::partial:
    case Reason::partial_any:
    case Reason::partial_all:
      return "a long reduction runs in blocks, and these are the blocks' results";
    case Reason::segments: return "its segments have loops of their own";
    case Reason::beside_sweep:
      return "what reads it runs in order, and would compute it on one thread";
    case Reason::scan: return "each element of a scan needs those before it";
    case Reason::scatter: return "a scatter writes where its indices say, not where it is read";
    case Reason::scattered_into:
      return "an update needs a copy of an array that cannot be overwritten";
    case Reason::open_ended: return "its loop may have to be stopped, before memory is overwritten";
    case Reason::checked:
      return "every index is checked first, and the kernel that uses it may skip some";
    case Reason::table: return "a function or a library may read any of its elements";
    case Reason::library: return "a library writes it";
    case Reason::untiled: return "it is a product, and its users cannot take it a tile at a time";
    case Reason::beside_tiles: return "each tile of a product would compute it again, or slowly";
    case Reason::mirrored:
      return "half of a symmetric product is computed, and read from both sides";
    case Reason::overlap: return "it reads memory that is about to be overwritten";
  }
  return {};
}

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

#include "jit/graph/graph.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "jit/support/fail.h"

namespace ingot::jit {
namespace {

/// Of a view, a gather or a scatter, whose own axes have this shape.
bool view_fits(const Graph& graph, const GraphNode& node, const Sizes& shape) {
  const GraphNode& source = graph[node.operands[0]];
  const ViewOf<Size>& view = node.view();
  if (view.rank() != std::ssize(shape) || std::ssize(view.starts) != source.rank()) return false;
  for (const NodeId index : std::span(node.operands).last(view.indexed_axes.size())) {
    if (Sizes both = shape; !broadcast_into(both, graph[index].shape) || both != shape)
      return false;
  }
  Sizes low = view.starts;
  Sizes high = low;
  for (int k = 0; k < view.rank(); ++k) {
    if (view.steps[k] == 0) continue;
    (view.steps[k] < 0 ? low : high)[view.axes[k]] += view.steps[k] * (shape[k] - 1);
  }
  for (int axis = 0; axis < source.rank(); ++axis) {
    if (low[axis] < 0 || high[axis] >= source.shape[axis]) return element_count(shape) == 0;
  }
  return node.type == source.type;
}

bool concat_fits(const Graph& graph, const GraphNode& node) {
  Size total = 0;
  for (const NodeId operand : node.operands) {
    Sizes shape = graph[operand].shape;
    total += std::exchange(shape.at(node.axis()), node.shape[node.axis()]);
    if (shape != node.shape || graph[operand].type != node.type) return false;
  }
  return total == node.shape[node.axis()];
}

bool reduce_fits(const Graph& graph, const GraphNode& node) {
  Sizes shape = graph[node.operands[0]].shape;
  for (const std::int64_t axis : node.reduced_axes()) shape.at(axis) = 1;
  return shape == node.shape && graph.length(node) > 0;
}

bool segment_fits(const Graph& graph, const GraphNode& node) {
  for (const NodeId bound : {node.operands.at(1), node.operands.at(2)}) {
    if (Sizes both = node.shape; !broadcast_into(both, graph[bound].shape) || both != node.shape)
      return false;
  }
  Sizes shape = graph[node.operands[0]].shape;
  return std::exchange(shape.at(node.axis()), node.shape.at(node.axis())) > 0 &&
         shape == node.shape && graph[node.operands[0]].type == node.type;
}

bool contraction_fits(const Graph& graph, const GraphNode& node) {
  const bool has_parts = node.as<ContractionAttributes>().part_terms != 0;
  Sizes left(node.shape.begin() + has_parts, node.shape.end());
  Sizes right = left;
  left.back() = right.end()[-2] = graph[node.operands.at(0)].shape.back();
  return graph[node.operands[0]].shape == left && graph[node.operands.at(1)].shape == right &&
         std::ranges::all_of(node.operands, [&](NodeId id) { return graph[id].type == node.type; });
}

bool map_fits(const Graph& graph, const GraphNode& node) {
  if (std::ssize(node.operands) != info(node.op).arity) return false;
  Sizes shape;
  for (int k = 0; const NodeId operand : node.operands) {
    const bool is_condition = node.op == Op::select && k++ == 0;
    const DType wanted = is_condition ? bool_ : graph[node.operands.back()].type;
    if (graph[operand].type != wanted || !broadcast_into(shape, graph[operand].shape)) return false;
  }
  return shape == node.shape;
}

bool call_fits(const Graph& graph, const GraphNode& node) {
  const Routine& routine = node.routine();
  if (node.operands.size() != routine.inputs + routine.tables.size()) return false;
  const Sizes steps = node.steps();
  for (int k = 0; const NodeId id : node.operands) {
    const GraphNode& operand = graph[id];
    const bool is_table = k >= routine.inputs;
    const Routine::Named& wanted =
        is_table ? routine.tables[k - routine.inputs].named : routine.variables[k];
    Sizes both = steps;
    const bool shape_fits = is_table ? operand.rank() == wanted.rank
                                     : broadcast_into(both, operand.shape) && both == steps;
    if (operand.type != wanted.type || !shape_fits) return false;
    ++k;
  }
  return node.type == routine.variables.at(routine.inputs + node.output()).type;
}

bool fits(const Graph& graph, const GraphNode& node) {
  const auto first = [&]() -> const GraphNode& { return graph[node.operands.at(0)]; };
  switch (node.kind) {
    case NodeKind::input:
    case NodeKind::destination: return std::ssize(node.memory().strides) == node.rank();
    case NodeKind::identity:
    case NodeKind::scalar: return node.rank() == 0;
    case NodeKind::iota: return node.rank() == 1;
    case NodeKind::map: return map_fits(graph, node);
    case NodeKind::call:
    case NodeKind::sweep: return call_fits(graph, node);
    case NodeKind::view:
    case NodeKind::gather: return view_fits(graph, node, node.shape);
    case NodeKind::scatter:
      return node.shape == first().shape &&
             view_fits(graph, node, graph[node.operands.at(1)].shape);
    case NodeKind::library:
      return node.size() > 0 && std::ranges::all_of(node.operands, [&](NodeId id) {
               return graph[id].size() > 0 &&
                      (graph[id].type == first().type || node.subplan() != nullptr ||
                       node.procedure() == Procedure::sparse_matmul);
             });
    case NodeKind::contraction: return contraction_fits(graph, node);
    case NodeKind::concat: return concat_fits(graph, node);
    case NodeKind::segment: return segment_fits(graph, node);
    case NodeKind::reduce: return reduce_fits(graph, node);
    case NodeKind::assign:
    case NodeKind::scan:
    case NodeKind::check: return node.type == first().type && node.shape == first().shape;
    case NodeKind::reshape:
    case NodeKind::copy: return node.type == first().type && node.size() == first().size();
  }
  return false;
}

}  // namespace

Graph decode(const Tape& tape) { return decode(Sizes(tape.begin(), tape.end())); }

Graph decode(std::span<const Size> tape) {
  Graph graph;
  graph.is_general = !std::ranges::all_of(tape, &Size::is_constant);
  const auto take = [&](std::size_t count) {
    return std::exchange(tape, tape.subspan(count)).first(count);
  };
  const auto take_nodes = [&](std::vector<NodeId>& list, std::size_t count) {
    list.reserve(count);
    for (const Size id : take(count)) list.push_back(static_cast<NodeId>(id.value()));
  };
  const auto results = static_cast<std::size_t>(tape.back().value());
  while (tape.size() > results + 1) {
    const auto header = std::bit_cast<RecordHeader>(take(1)[0].value());
    GraphNode node = {.kind = header.kind, .op = header.op, .type = header.type};
    take_nodes(node.operands, header.arity);
    const std::span<const Size> shape = take(header.rank);
    node.shape.assign(shape.begin(), shape.end());
    node.attributes = decode(header, take(header.attributes));
    if (node.has_slot()) {
      graph.input_slots = std::max(graph.input_slots, node.memory().slot + 1);
    }
    graph.add(std::move(node));
  }
  take_nodes(graph.results, results);
  verify(graph);
  return graph;
}

void verify(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto is_earlier = [&](NodeId operand) { return operand >= 0 && operand < id; };
    if (!std::ranges::all_of(graph[id].operands, is_earlier) || !fits(graph, graph[id])) {
      fail<InternalError>("internal error: %{} does not fit its operands\n{}", id,
                          to_string(graph));
    }
  }
}

}  // namespace ingot::jit

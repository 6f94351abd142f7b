#include "jit/graph.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "jit/fail.h"

namespace ingot::jit {
namespace {

/// Of a view, a gather or a scatter, whose own axes have this shape.
bool view_fits(const Graph& graph, const GraphNode& node, Extents shape) {
  const GraphNode& source = graph[node.operands[0]];
  const ViewAttributes view = graph.view(node);
  if (node.attributes.size() != 2 * shape.size() + source.rank() + view.indices) return false;
  for (const NodeId index : std::span(node.operands).last(view.indices)) {
    if (Shape both = shape; !broadcast_into(both, graph[index].shape) || both != shape)
      return false;
  }
  Shape low = view.starts();
  Shape high = low;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (view.step(k) == 0) continue;
    (view.step(k) < 0 ? low : high)[view.axis(k)] += view.step(k) * (shape[k] - 1);
  }
  for (int axis = 0; axis < source.rank(); ++axis) {
    if (low[axis] < 0 || high[axis] >= source.shape[axis]) return element_count(shape) == 0;
  }
  return node.type == source.type;
}

bool concat_fits(const Graph& graph, const GraphNode& node) {
  std::int64_t total = 0;
  for (const NodeId operand : node.operands) {
    std::vector<std::int64_t> shape = graph[operand].shape;
    total += std::exchange(shape.at(node.axis()), node.shape[node.axis()]);
    if (shape != node.shape || graph[operand].type != node.type) return false;
  }
  return total == node.shape[node.axis()];
}

bool reduce_fits(const Graph& graph, const GraphNode& node) {
  std::vector<std::int64_t> shape = graph[node.operands[0]].shape;
  for (const std::int64_t axis : node.attributes) shape.at(axis) = 1;
  return shape == node.shape && graph.length(node) > 0;
}

bool map_fits(const Graph& graph, const GraphNode& node) {
  if (std::ssize(node.operands) != info(node.op).arity) return false;
  Shape shape;
  for (int k = 0; const NodeId operand : node.operands) {
    const bool is_condition = node.op == Op::select && k++ == 0;
    const DType wanted = is_condition ? bool_ : graph[node.operands.back()].type;
    if (graph[operand].type != wanted || !broadcast_into(shape, graph[operand].shape)) return false;
  }
  return shape == Shape(node.shape);
}

bool call_fits(const Graph& graph, const GraphNode& node) {
  const Routine& routine = node.routine();
  if (node.operands.size() != routine.inputs + routine.tables.size()) return false;
  const Shape steps = node.steps();
  for (int k = 0; const NodeId id : node.operands) {
    const GraphNode& operand = graph[id];
    const bool is_table = k >= routine.inputs;
    const Routine::Named& wanted =
        is_table ? routine.tables[k - routine.inputs].named : routine.variables[k];
    Shape both = steps;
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
    case NodeKind::destination: return std::ssize(node.attributes) >= 2 + node.rank();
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
      return node.size() > 0 && node.attributes.size() == 2 &&
             std::ranges::all_of(node.operands, [&](NodeId id) {
               return graph[id].size() > 0 && graph[id].type == first().type;
             });
    case NodeKind::concat: return concat_fits(graph, node);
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

Graph decode(const Tape& tape) {
  Graph graph;
  const auto results = tape.end() - 1 - tape.back();
  graph.results.assign(results, tape.end() - 1);
  for (auto word = tape.begin(); word != results;) {
    const auto header = std::bit_cast<RecordHeader>(*word++);
    const auto take = [&](auto& list, int count) {
      list.assign(word, word + count);
      word += count;
    };
    GraphNode node = {.kind = header.kind, .op = header.op, .type = header.type};
    take(node.operands, header.arity);
    take(node.shape, header.rank);
    take(node.attributes, header.attributes);
    if (node.has_slot()) {
      graph.input_slots = std::max(graph.input_slots, node.slot() + 1);
    }
    graph.add(std::move(node));
  }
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

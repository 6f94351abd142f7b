#include "jit/graph.h"

#include <algorithm>
#include <bit>

#include "jit/fail.h"

namespace ingot::jit {
namespace {

bool view_stays_inside(const GraphNode& node, const GraphNode& source) {
  const ViewAttributes view = node.view();
  if (std::ssize(node.attributes) != 2 * node.rank() + source.rank()) return false;
  Shape low = view.starts();
  Shape high = low;
  for (int k = 0; k < node.rank(); ++k) {
    if (view.step(k) == 0) continue;
    (view.step(k) < 0 ? low : high)[view.axis(k)] += view.step(k) * (node.shape[k] - 1);
  }
  for (int axis = 0; axis < source.rank(); ++axis) {
    if (low[axis] < 0 || high[axis] >= source.shape[axis]) return node.size() == 0;
  }
  return true;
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

bool fits(const Graph& graph, const GraphNode& node) {
  const auto first = [&]() -> const GraphNode& { return graph[node.operands.at(0)]; };
  switch (node.kind) {
    case NodeKind::input: return std::ssize(node.attributes) == 2 + node.rank();
    case NodeKind::scalar: return node.rank() == 0;
    case NodeKind::iota: return node.rank() == 1;
    case NodeKind::map: return map_fits(graph, node);
    case NodeKind::view: return node.type == first().type && view_stays_inside(node, first());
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
    if (node.kind == NodeKind::input) {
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

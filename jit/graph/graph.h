// The graph as the compiler holds it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jit/library.h"
#include "jit/routine/routine.h"
#include "jit/tape.h"

namespace ingot::jit {

/// Why a value is in memory.
enum class Reason : std::uint8_t {
  result,
  recomputed,
  too_much_code,
  too_many_parameters,
  too_few_rows,
  partial,
  scan,
  scatter,
  scattered_into,
  checked,
  overlap,
  table,
  library,
};

struct GraphNode {
  NodeKind kind = NodeKind::map;
  Op op = Op::positive;
  DType type = bool_;
  std::vector<NodeId> operands = {};
  std::vector<std::int64_t> shape = {};
  std::vector<std::int64_t> attributes = {};
  /// Set by a pass that needs the node in memory, whatever fusion would choose.
  std::optional<Reason> must_store = {};
  /// Of a library node, once its operands are placed.
  std::shared_ptr<const LibraryCall> call = {};

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] std::int64_t size() const { return element_count(shape); }
  [[nodiscard]] std::int64_t bytes() const { return size() * static_cast<int>(itemsize(type)); }

  // Of an input or an assignment.
  [[nodiscard]] int slot() const { return static_cast<int>(attributes[0]); }
  [[nodiscard]] std::int64_t offset() const { return attributes[1]; }
  [[nodiscard]] Extents strides() const { return Extents(attributes).subspan(2, shape.size()); }

  /// Of a destination or an assignment: the slots whose memory may overlap it.
  [[nodiscard]] Extents overlapping() const {
    return Extents(attributes).subspan(2 + shape.size());
  }

  /// Whether it loses what some memory held, so that every check must come first.
  [[nodiscard]] bool overwrites() const {
    return kind == NodeKind::destination || (kind == NodeKind::assign && op != fresh_assignment);
  }
  [[nodiscard]] bool has_slot() const { return is_input() || kind == NodeKind::assign; }
  [[nodiscard]] bool is_input() const {
    return kind == NodeKind::input || kind == NodeKind::destination;
  }
  /// Of a concat, a scan or a sweep.
  [[nodiscard]] int axis() const {
    return static_cast<int>(attributes[kind == NodeKind::sweep ? 2 : 0]);
  }
  [[nodiscard]] bool is_indexed_scatter() const {
    return kind == NodeKind::scatter && operands.size() > 2;
  }
  [[nodiscard]] bool runs_in_order() const {
    return kind == NodeKind::scan || kind == NodeKind::sweep;
  }
  /// Whether a kernel can store any element of it by itself, and again, to the same effect.
  [[nodiscard]] bool is_written_afresh() const {
    if (kind == NodeKind::assign) return overlapping().empty();
    return !runs_in_order() && kind != NodeKind::scatter && kind != NodeKind::library;
  }

  [[nodiscard]] bool has_routine() const {
    return kind == NodeKind::call || kind == NodeKind::sweep;
  }
  [[nodiscard]] const Routine& routine() const {
    return *reinterpret_cast<const Routine*>(attributes[0]);
  }
  [[nodiscard]] int output() const { return static_cast<int>(attributes[1]); }
  [[nodiscard]] Procedure procedure() const { return static_cast<Procedure>(attributes[0]); }
  /// The operands that are not read whole, as a routine's tables and a library's operands are.
  [[nodiscard]] std::span<const NodeId> elementwise() const {
    if (kind == NodeKind::library) return {};
    return std::span(operands).first(has_routine() ? routine().inputs : operands.size());
  }
  /// The shape, but for a sweep with the whole of its axis.
  [[nodiscard]] std::vector<std::int64_t> steps() const {
    std::vector<std::int64_t> all = shape;
    if (kind == NodeKind::sweep) all[axis()] = attributes[3];
    return all;
  }
};

/// Nodes follow their operands.
struct Graph {
  std::vector<GraphNode> nodes;
  std::vector<NodeId> results;
  int input_slots = 0;

  const GraphNode& operator[](NodeId id) const { return nodes[id]; }
  [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes.size()); }
  /// Of a view, a gather or a scatter.
  [[nodiscard]] ViewAttributes view(const GraphNode& node) const {
    const bool scatters = node.kind == NodeKind::scatter;
    return {node.attributes, (scatters ? nodes[node.operands[1]] : node).shape.size(),
            node.operands.size() - (scatters ? 2 : 1)};
  }
  /// How many elements a reduction combines into one.
  [[nodiscard]] std::int64_t length(const GraphNode& reduce) const {
    std::int64_t count = 1;
    for (const std::int64_t axis : reduce.attributes)
      count *= nodes[reduce.operands[0]].shape[axis];
    return count;
  }
  NodeId add(GraphNode node) {
    nodes.push_back(std::move(node));
    return size() - 1;
  }
};

/// Reads a tape, node for node, and verifies it.
Graph decode(const Tape& tape);

/// Throws an `InternalError` that shows the graph if its wiring, shapes or types do not fit.
void verify(const Graph& graph);

/// Such as "float32[10, 8]".
std::string type_text(const GraphNode& node);
/// A line for each node.
std::string to_string(const Graph& graph);
/// The same for Graphviz.
std::string to_dot(const Graph& graph);
/// A node as one expression, abridged if long. Nodes for which `is_leaf` holds appear by number.
std::string expression_text(const Graph& graph, NodeId id,
                            const std::function<bool(NodeId)>& is_leaf);

}  // namespace ingot::jit

// The graph is the first of the compiler's three representations. It is a list of nodes, each of
// which is a whole array and follows its operands. `x - max(x, axis=1, keepdims=True)` prints as:
//
//   %0: float32[8, 100] = input0
//   %1: float32[8, 1] = reduce<maximum, 1>(%0)
//   %2: float32[8, 100] = subtract(%0, %1)
//   return %2
//
// "jit/graph/node_kinds.h" lists the kinds of node.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jit/graph/tape.h"
#include "jit/routine/routine.h"
#include "jit/target/library.h"

namespace ingot::jit {

/// Why a value is in memory.
enum class Reason : std::uint8_t {
  result,
  recomputed,
  too_much_code,
  too_many_parameters,
  too_few_rows,
  partial,
  // The same for `any` and `all` of a whole array, where one block may decide the answer.
  partial_any,
  partial_all,
  scan,
  segments,
  scatter,
  scattered_into,
  checked,
  open_ended,
  overlap,
  table,
  library,
  untiled,
  beside_tiles,
  beside_sweep,
  mirrored,
};

struct GraphNode {
  NodeKind kind = NodeKind::map;
  Op op = Op::positive;
  DType type = bool_;
  std::vector<NodeId> operands = {};
  Sizes shape = {};
  AttributesOf<Size> attributes = {};
  /// Set by a pass that needs the node in memory, whatever fusion would choose.
  std::optional<Reason> must_store = {};
  /// Of a scatter: the stored nodes that read what it overwrites, and so must come first.
  std::vector<NodeId> follows = {};
  /// Of a scan or a sweep that is stored where an assignment would have copied it.
  std::optional<MemoryOf<Size>> home = {};
  /// Of a library node, once its operands are placed.
  std::shared_ptr<const LibraryCallOf<Size>> call = {};

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] Size size() const { return element_count(shape); }
  [[nodiscard]] Size bytes() const { return size() * static_cast<int>(itemsize(type)); }

  /// The attributes, which must be those of the node's kind.
  template <class T>
  [[nodiscard]] const T& as() const {
    return std::get<T>(attributes);
  }
  template <class T>
  [[nodiscard]] T& as() {
    return std::get<T>(attributes);
  }

  // Short names for the attributes that most passes read.
  [[nodiscard]] const MemoryOf<Size>& memory() const { return home ? *home : as<MemoryOf<Size>>(); }
  [[nodiscard]] const ViewOf<Size>& view() const { return as<ViewOf<Size>>(); }
  [[nodiscard]] const Shape& reduced_axes() const { return as<ReduceAttributes>().axes; }
  [[nodiscard]] const Routine& routine() const { return *as<RoutineOf<Size>>().routine; }
  [[nodiscard]] int output() const { return as<RoutineOf<Size>>().output; }
  [[nodiscard]] Procedure procedure() const { return as<LibraryAttributes>().procedure; }
  /// Null unless it is a loop of the plan.
  [[nodiscard]] const Subplan* subplan() const {
    return kind == NodeKind::library ? as<LibraryAttributes>().subplan : nullptr;
  }
  /// Of a concat, a segment, a scan or a sweep.
  [[nodiscard]] int axis() const {
    if (kind == NodeKind::concat) return as<ConcatAttributes>().axis;
    if (kind == NodeKind::segment) return as<SegmentAttributes>().axis;
    return kind == NodeKind::scan ? as<ScanAttributes>().axis : as<RoutineOf<Size>>().axis;
  }

  /// Whether its elements are its operand's, only rearranged.
  [[nodiscard]] bool only_moves() const {
    return kind == NodeKind::view || kind == NodeKind::reshape || kind == NodeKind::copy;
  }
  [[nodiscard]] bool is_conversion() const { return kind == NodeKind::map && op == Op::astype; }
  /// Whether it loses what some memory held, so that every check must come first.
  [[nodiscard]] bool overwrites() const {
    return kind == NodeKind::destination || (kind == NodeKind::assign && op != fresh_assignment);
  }
  [[nodiscard]] bool has_slot() const { return is_input() || kind == NodeKind::assign || home; }
  [[nodiscard]] bool is_input() const {
    return kind == NodeKind::input || kind == NodeKind::destination;
  }
  [[nodiscard]] bool is_indexed_scatter() const {
    return kind == NodeKind::scatter && operands.size() > 2;
  }
  [[nodiscard]] bool runs_in_order() const {
    return kind == NodeKind::scan || kind == NodeKind::sweep;
  }
  /// Whether a kernel can store any element of it by itself, and again, to the same effect.
  [[nodiscard]] bool is_written_afresh() const {
    if (kind == NodeKind::assign) return memory().overlapping.empty();
    return !runs_in_order() && kind != NodeKind::scatter && kind != NodeKind::library &&
           kind != NodeKind::segment;
  }

  [[nodiscard]] bool has_routine() const {
    return kind == NodeKind::call || kind == NodeKind::sweep;
  }
  /// The operands that are not read whole, as a routine's tables and a library's operands are.
  [[nodiscard]] std::span<const NodeId> elementwise() const {
    if (kind == NodeKind::library) return {};
    return std::span(operands).first(has_routine() ? routine().inputs : operands.size());
  }
  /// The shape, but for a sweep with the whole of its axis.
  [[nodiscard]] Sizes steps() const {
    Sizes all = shape;
    if (kind == NodeKind::sweep) all[axis()] = as<RoutineOf<Size>>().steps;
    return all;
  }
};

/// Nodes follow their operands.
struct Graph {
  std::vector<GraphNode> nodes;
  std::vector<NodeId> results;
  int input_slots = 0;
  /// Whether any of its sizes may vary.
  bool is_general = false;

  const GraphNode& operator[](NodeId id) const { return nodes[id]; }
  [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes.size()); }
  /// How many elements a reduction combines into one.
  [[nodiscard]] Size length(const GraphNode& reduce) const {
    Size count = 1;
    for (const std::int64_t axis : reduce.reduced_axes())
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
/// The same for a tape with sizes that may vary.
Graph decode(std::span<const Size> tape);

/// Throws an `InternalError` that shows the graph if its wiring, shapes or types do not fit.
void verify(const Graph& graph);

/// Such as "it is a result".
std::string_view explain(Reason reason);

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

#include "jit/lower.h"

#include <algorithm>
#include <map>
#include <optional>

#include "jit/access.h"
#include "jit/buffers.h"
#include "jit/expand.h"
#include "jit/value.h"

namespace ingot::jit {
namespace {

class Lowering {
 public:
  Lowering(const Fused& fused, const Group& group, int lanes, DType index_type, bool stream)
      : fused_(fused),
        graph_(fused.graph),
        algebra_(fused.fusion.algebra),
        group_(group),
        builder_(lanes, index_type),
        addressing_(builder_, algebra_),
        buffers_(fused, builder_, addressing_, stream) {}

  /// Whether every index of the kernel, and a step past it, fits 32 bits.
  [[nodiscard]] bool has_small_indices() const { return addressing_.largest() < (1 << 30); }

  BuiltKernel run(const Schedule& schedule) {
    const LoopNest loops(schedule.nest, fused_.target, schedule.lanes, builder_.group(),
                         Builder::root, addressing_, algebra_);
    buffers_.stage_tiles(schedule.nest, loops, schedule.lanes);
    for (const NodeId id : group_.stored) {
      for (const Tuple& index : loops.indices()) {
        buffers_.store(loops.inside(), id, index, value_of({id, index}));
      }
    }
    BuiltKernel built = builder_.finish(fused_.target.most_parameters);
    for (int& buffer : built.buffers) buffer = buffers_.slot(buffer);
    return built;
  }

 private:
  using Key = std::pair<NodeId, Tuple>;

  // A node that lacks operands asks for them and is visited again, so depth costs no stack.
  Parts value_of(const Key& wanted) {
    waiting_.push_back(wanted);
    while (!waiting_.empty()) {
      const Key key = waiting_.back();
      if (!known_.contains(key)) {
        const std::optional<Parts> parts = visit(key.first, key.second);
        if (!parts) continue;
        known_.emplace(key, *parts);
      }
      waiting_.pop_back();
    }
    return known_.at(wanted);
  }

  std::optional<Parts> ask(NodeId id, Tuple index) {
    Key key = {id, std::move(index)};
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    waiting_.push_back(std::move(key));
    return std::nullopt;
  }

  std::optional<Parts> ask_operand(const GraphNode& node, int position, const Tuple& index) {
    return ask(node.operands[position], operand_index(algebra_, graph_, node, position, index));
  }

  std::optional<Parts> visit(NodeId id, const Tuple& index) {
    const GraphNode& node = graph_[id];
    if (fused_.fusion.reasons[id] && std::ranges::count(group_.stored, id) == 0) {
      return buffers_.load(id, index);
    }
    switch (node.kind) {
      case NodeKind::input: return buffers_.load(id, index);
      case NodeKind::scalar:
        return Parts{
            builder_.scalar(machine_type(node.type), static_cast<int>(node.attributes[0]))};
      case NodeKind::iota: return Parts{convert(addressing_.value(index[0]), node.type)};
      case NodeKind::map: return visit_map(node, index);
      case NodeKind::view:
      case NodeKind::reshape:
      case NodeKind::copy: break;
    }
    return ask_operand(node, 0, index);
  }

  std::optional<Parts> visit_map(const GraphNode& node, const Tuple& index) {
    std::array<Values, 2> parts;
    for (int k = 0; k < std::ssize(node.operands); ++k) {
      const std::optional<Parts> operand = ask_operand(node, k, index);
      if (!operand) return std::nullopt;
      parts[0].push_back((*operand)[0]);
      parts[1].push_back((*operand)[1]);
    }
    const auto& [re, im] = parts;
    const DType from = graph_[node.operands.back()].type;
    if (node.op == Op::make_complex) return Parts{re[0], re[1]};
    if (!is_complex(from)) return Parts{expand(node.op, from, node.type, re, fused_.target)};
    if (node.op == Op::select)
      return Parts{select(re[0], re[1], re[2]), select(re[0], im[1], im[2])};
    return node.op == Op::imag ? Parts{im[0]} : Parts{re[0], im[0]};
  }

  const Fused& fused_;
  const Graph& graph_;
  IndexAlgebra& algebra_;
  const Group& group_;
  Builder builder_;
  Addressing addressing_;
  Buffers buffers_;
  std::map<Key, Parts> known_;
  std::vector<Key> waiting_;
};

}  // namespace

BuiltKernel lower(const Fused& fused, const Group& group, const Schedule& schedule, bool stream) {
  // A GPU takes two instructions and two registers for a 64-bit integer.
  if (!fused.target.is_simd()) {
    Lowering narrow(fused, group, schedule.lanes, int32, stream);
    BuiltKernel built = narrow.run(schedule);
    if (narrow.has_small_indices()) return built;
  }
  return Lowering(fused, group, schedule.lanes, int64, stream).run(schedule);
}

}  // namespace ingot::jit

#include "backends/cpu/quick/small_graph.h"

#include <algorithm>
#include <bit>

#include "jit/support/types.h"
#include "runtime/device/immediate.h"

namespace ingot::cpu::quick {
namespace {

using jit::NodeKind;

bool keeps_order(jit::Extents shape, const jit::ViewAttributes& view) {
  std::int64_t before = -1;
  for (int k = 0; k < view.rank(); ++k) {
    if (shape[k] > 1 && view.steps[k] != 0 && std::exchange(before, view.axes[k]) >= view.axes[k])
      return false;
  }
  return true;
}

}  // namespace

void SmallGraph::charge(std::int64_t elements, int cost, int temporaries) {
  constexpr std::int64_t slack = 512;
  elements = std::min(elements, most_work_);
  ++steps_;
  work_ += elements * std::max(cost, 1);
  bytes_ += temporaries * (elements * std::int64_t{sizeof(std::int64_t)} + slack);
}

bool SmallGraph::accept(const Record& node, const jit::Target& target) {
  const auto operand = [&](int k) -> const Record& { return records_[node.operands[k]]; };
  const int arity = node.header.arity;
  switch (node.header.kind) {
    case NodeKind::scalar: return true;
    case NodeKind::assign: charge(node.size, 1, 1); return true;
    case NodeKind::input:
    case NodeKind::destination:
      return runtime::is_nested(node.shape(), jit::input_strides(node.header, node.words()));
    case NodeKind::view:
      bytes_ += node.header.rank * std::int64_t{sizeof(std::int64_t)} + 64;
      return keeps_order(node.shape(), std::get<jit::ViewAttributes>(node.attributes()));
    case NodeKind::reshape:
      if (node.size == 1) return true;
      [[fallthrough]];
    case NodeKind::copy:
    case NodeKind::iota:
    case NodeKind::check: charge(node.size, 1, 2); return true;
    case NodeKind::map: charge(node.size, info(node.header.op).cost, arity + 1); return true;
    case NodeKind::concat: {
      // It lies as its largest operand does, whose place along an axis of extent 1 may be any.
      const std::span operands(node.operands, arity);
      const Record& largest =
          records_[std::ranges::max(operands, {}, [&](auto id) { return records_[id].size; })];
      const int axis = std::get<jit::ConcatAttributes>(node.attributes()).axis;
      charge(node.size, 1, 1);
      return largest.shape()[axis] > 1 || largest.size == 1;
    }
    case NodeKind::reduce:
      charge(operand(0).size, 2, 4 + 2 * operand(0).header.rank);
      return operand(0).size <= target.block_elements();
    case NodeKind::gather: charge(node.size, 4, 2 * arity + 1); return true;
    case NodeKind::scatter:
      charge(operand(1).size, arity > 2 ? 4 : 1, 2 * arity);
      if (operand(0).header.kind != NodeKind::destination) charge(node.size, 1, 1);
      return node.header.op == jit::Op::positive ||
             (node.header.op == jit::Op::add && operand(1).size <= target.block_elements());
    default: return false;
  }
}

bool SmallGraph::read(const jit::Tape& tape, const jit::Target& target) {
  most_work_ = 32 * target.grain;
  results_ = tape.back();
  const std::int64_t* const end = &tape.back() - results_;
  for (const std::int64_t* word = tape.data(); word < end;) {
    if (count_ == most_nodes) return false;
    Record& node = records_[count_++];
    node = {std::bit_cast<jit::RecordHeader>(*word), word + 1, 0, 0, -1};
    node.size = jit::element_count(node.shape());
    for (int k = 0; k < node.header.arity; ++k) ++records_[node.operands[k]].uses;
    if (node.size == 0 || jit::is_complex(node.header.type) || !accept(node, target) ||
        work_ >= most_work_)
      return false;
    word = node.words().data() + node.header.attributes;
  }
  for (int k = 0; const std::int64_t id : std::span(end, results_)) {
    Record& node = records_[id];
    node.result = k++;
    ++node.uses;
    if (node.header.arity == 0 || node.header.kind == NodeKind::view) charge(node.size, 1, 1);
  }
  return work_ < most_work_ && bytes_ <= most_bytes;
}

std::int64_t SmallGraph::saving() const {
  constexpr int step_time = 20;
  constexpr int instructions_in_nanosecond = 10;
  constexpr int planned_run_time = 250;
  return steps_ * step_time + work_ / instructions_in_nanosecond - planned_run_time;
}

}  // namespace ingot::cpu::quick

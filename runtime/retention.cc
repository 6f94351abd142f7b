#include "runtime/retention.h"

#include <algorithm>

#include "jit/library.h"

namespace ingot::runtime {
namespace {

/// How often the unnamed links of a chain are recomputed before it counts as a loop's state.
constexpr int growing_chain = 3;

/// A grid or a table reads no buffer, but up to this size it counts as if its counter were one.
constexpr std::int64_t largest_table = 1 << 22;

/// Of a node and all beneath it.
struct History {
  bool repeats = false;
  /// The most passes of a node that is reached through unheld nodes alone.
  int unheld_passes = 0;
  std::int64_t largest_read = 0;
};

/// A library's result is in memory anyway, and costly. Only a product may fuse, so it gets one
/// pass.
bool is_worth_keeping(const Node& node) {
  if (node.kind() != jit::NodeKind::library || node.placement() != nullptr) return false;
  return node.passes > 0 ||
         static_cast<jit::Procedure>(node.attributes()[0]) != jit::Procedure::matmul;
}

void store_where_worthwhile(Walk& walk) {
  std::vector<History> histories;
  for (jit::NodeId id = 0; const Walk::Visit& visit : walk.visits()) {
    const Node& node = *visit.node;
    History history = {.repeats = does_work(node) && node.passes > 0};
    for (const std::int64_t operand : walk.operands(id)) {
      history.repeats |= histories[operand].repeats;
      history.unheld_passes = std::max(history.unheld_passes, histories[operand].unheld_passes);
      history.largest_read = std::max(history.largest_read, histories[operand].largest_read);
    }
    if (!walk.is_held(id)) {
      history.unheld_passes = std::max<int>(history.unheld_passes, node.passes);
    } else {
      // State that starts from `zeros` reads no buffer, and gives itself away by growing.
      const bool grows = node.passes == 0 && history.unheld_passes >= growing_chain;
      const bool names_part = node.is_view() && node.placement() == nullptr &&
                              walk.is_held(static_cast<jit::NodeId>(walk.operands(id)[0]));
      if (history.repeats && !names_part && (node.size() <= history.largest_read || grows))
        walk.store(id);
      history.unheld_passes = 0;
    }
    if (const Placement* placement = node.placement()) {
      const std::int64_t elements = placement->storage->bytes / node.element_bytes();
      history = {.largest_read = std::min(node.size(), elements)};
    } else if (node.kind() == jit::NodeKind::iota) {
      history.largest_read = std::min(node.size(), largest_table);
    } else if (walk.is_stored(id)) {
      history = {.largest_read = node.size()};
    }
    histories.push_back(history);
    ++id;
  }
}

}  // namespace

void store_repeated(Walk& walk) {
  for (jit::NodeId id = 0; id < std::ssize(walk.visits()); ++id) {
    if (is_worth_keeping(*walk.visits()[id].node) && walk.is_held(id)) walk.store(id);
  }
  const auto repeats = [](const Walk::Visit& visit) {
    return visit.node->passes > 0 && does_work(*visit.node);
  };
  if (std::ranges::any_of(walk.visits(), repeats)) store_where_worthwhile(walk);
  for (const Walk::Visit& visit : walk.visits()) {
    if (does_work(*visit.node) && visit.node->passes < 127) ++visit.node->passes;
  }
}

}  // namespace ingot::runtime

#include "runtime/evaluate/in_place.h"

#include <algorithm>

#include "jit/passes/updates.h"
#include "runtime/device/undo.h"
#include "runtime/graph/views.h"

namespace ingot::runtime {
namespace {

using jit::NodeId;

/// The inputs that may share memory with `target`, besides the base where only the scatter uses it.
std::vector<NodeId> overlapping(const Walk& walk, const Node& base, const Node& target) {
  std::vector<NodeId> found;
  for (NodeId id = 0; id < std::ssize(walk.visits()); ++id) {
    const Node& leaf = *walk.visits()[id].node;
    if (leaf.placement() == nullptr || leaf.placement()->storage != base.placement()->storage)
      continue;
    if (&leaf == &base && walk.visits()[id].edges == 1) continue;
    if (may_overlap(footprint_in_storage(leaf), footprint_in_storage(target))) found.push_back(id);
  }
  return found;
}

}  // namespace

std::unique_ptr<Placement> redirect_in_place(Walk& walk) {
  const Node& scatter = *walk.visits().back().node;
  Node& base = *scatter.operands()[0];
  const Node& value = *scatter.operands()[1];
  const Placement* placement = base.placement();
  // A small view would keep all of a large buffer alive.
  if (placement == nullptr || 2 * base.bytes() < placement->storage->bytes) return nullptr;
  Storage& storage = *placement->storage;
  // A snapshot is on lent memory, or on a copy of just the part that is read.
  if (storage.snapshot != nullptr || storage.site.buffer->bytes() < storage.bytes) return nullptr;
  if (!has_distinct_elements(base.shape(), placement->strides)) return nullptr;
  const bool is_alone = walk.is_only_reader(placement->storage, 0);

  // Without indices the destination is just the region, whose offset is then an argument of the
  // plan.
  NodeRef target(base);
  auto view = scatter.as<jit::ViewAttributes>();
  const bool indexed = scatter.operands().size() > 2;
  if (!indexed) {
    target = Node::evaluated(base.device(), base.type(), value.shape(),
                             *view_placement(base, value.shape(), view));
    view = jit::ViewAttributes::whole(value.rank());
  }

  if (!is_alone && (indexed || scatter.may_fail() || storage.loan != nullptr || storage.writing ||
                    !is_worth_undoing(storage, footprint_in_storage(*target))))
    return nullptr;
  // Such a scatter adds in another order in place.
  const jit::Target* const device = base.device().plans_for();
  if (scatter.header().op != jit::Op::positive && device != nullptr &&
      jit::bin_blocks(value.size(), base.size(), *device) > 1)
    return nullptr;

  // A large value that must be stored first might as well be stored with the rest of the result.
  const std::vector<NodeId> hazards = overlapping(walk, base, *target);
  const auto is_shifted = [&](NodeId id) {
    return !is_same_view(footprint_in_storage(*walk.visits()[id].node),
                         footprint_in_storage(*target));
  };
  if (jit::is_large_update(value.size(), base.size()) &&
      (indexed || std::ranges::any_of(hazards, is_shifted))) {
    return nullptr;
  }
  const std::int64_t slots =
      std::ranges::count(walk.arguments.inputs, storage.site.buffer.get(),
                         [](const Site& input) { return input.buffer.get(); });
  if (!storage.withdraw(base.device(), slots)) return nullptr;
  walk.trace_outdated();
  walk.redirect_scatter(*target, view, hazards);
  auto result = std::make_unique<Placement>(
      Placement{placement->storage, placement->offset, placement->strides});
  if (is_alone) return result;
  result->storage = supersede(storage, footprint_in_storage(*target));
  walk.overwritten = storage.undo->saved;
  return result;
}

}  // namespace ingot::runtime

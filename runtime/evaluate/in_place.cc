#include "runtime/in_place.h"

#include <algorithm>

#include "jit/updates.h"
#include "runtime/views.h"

namespace ingot::runtime {
namespace {

using jit::NodeId;

/// Within its own storage.
Footprint footprint(const Node& leaf) {
  return {{nullptr, leaf.placement()->offset}, 1, leaf.shape(), leaf.placement()->strides};
}

/// The inputs that may share memory with `target`, besides the base where only the scatter uses it.
std::vector<NodeId> overlapping(const Walk& walk, const Node& base, const Node& target) {
  std::vector<NodeId> found;
  for (NodeId id = 0; id < std::ssize(walk.visits()); ++id) {
    const Node& leaf = *walk.visits()[id].node;
    if (leaf.placement() == nullptr || leaf.placement()->storage != base.placement()->storage)
      continue;
    if (&leaf == &base && walk.visits()[id].edges == 1) continue;
    if (may_overlap(footprint(leaf), footprint(target))) found.push_back(id);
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
  if (!has_distinct_elements(base.shape(), placement->strides) ||
      !walk.is_only_reader(placement->storage, 0)) {
    return nullptr;
  }

  // Without indices the destination is just the region, whose offset is then an argument of the
  // plan.
  NodeRef target(base);
  std::vector<std::int64_t> attributes(scatter.attributes().begin(), scatter.attributes().end());
  const bool indexed = scatter.operands().size() > 2;
  if (!indexed) {
    target = Node::evaluated(base.device(), base.type(), value.shape(),
                             *view_placement(base, jit::NodeKind::view, value.shape(), attributes));
    attributes.clear();
    for (int axis = 0; axis < value.rank(); ++axis) attributes.insert(attributes.end(), {axis, 1});
    attributes.resize(attributes.size() + value.rank());
  }

  // A large value that must be stored first might as well be stored with the rest of the result.
  const std::vector<NodeId> hazards = overlapping(walk, base, *target);
  const auto is_shifted = [&](NodeId id) {
    return !is_same_view(footprint(*walk.visits()[id].node), footprint(*target));
  };
  if (jit::is_large_update(value.size(), base.size()) &&
      (indexed || std::ranges::any_of(hazards, is_shifted))) {
    return nullptr;
  }
  const std::int64_t slots =
      std::ranges::count(walk.arguments.inputs, storage.site.buffer.get(),
                         [](const Site& input) { return input.buffer.get(); });
  if (!storage.withdraw(base.device(), slots)) return nullptr;
  walk.redirect_scatter(*target, attributes, hazards);
  return std::make_unique<Placement>(
      Placement{placement->storage, placement->offset, placement->strides});
}

}  // namespace ingot::runtime

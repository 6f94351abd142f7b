#include "runtime/in_place.h"

#include <algorithm>

#include "jit/updates.h"
#include "runtime/views.h"

namespace ingot::runtime {
namespace {

using jit::NodeId;

/// The first and the last element of its buffer that an array touches.
std::pair<std::int64_t, std::int64_t> reach(const Node& leaf) {
  std::pair ends = {leaf.placement()->offset, leaf.placement()->offset};
  for (int axis = 0; axis < leaf.rank(); ++axis) {
    const std::int64_t span = (leaf.shape()[axis] - 1) * leaf.placement()->strides[axis];
    (span < 0 ? ends.first : ends.second) += span;
  }
  return ends;
}

/// False for a broadcast or a sliding window, where two indices may share an element.
bool has_distinct_elements(const Node& leaf) {
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (int axis = 0; axis < leaf.rank(); ++axis) {
    if (leaf.shape()[axis] > 1)
      axes.emplace_back(std::abs(leaf.placement()->strides[axis]), leaf.shape()[axis]);
  }
  std::ranges::sort(axes);
  std::int64_t covered = 0;
  for (const auto [stride, extent] : axes) {
    if (stride <= covered) return false;
    covered += stride * (extent - 1);
  }
  return true;
}

/// Whether every way to reach the buffer leads through the last node of the walk.
bool is_dead(const Walk& walk, const Buffer& buffer) {
  std::int64_t inside = std::ranges::count(walk.arguments.inputs, &buffer,
                                           [](const Source& input) { return input.buffer.get(); });
  std::vector<bool> reads(walk.visits().size());
  for (NodeId id = 0; id + 1 < std::ssize(reads); ++id) {
    const Placement* placement = walk.visits()[id].node->placement();
    reads[id] = placement != nullptr && placement->buffer.get() == &buffer;
    inside += reads[id];
    for (const std::int64_t operand : walk.operands(id)) reads[id] = reads[id] || reads[operand];
    if (reads[id] && walk.is_held(id)) return false;
  }
  return buffer.references() == inside;
}

/// The inputs that may share memory with `target`, besides the base where only the scatter uses it.
std::vector<NodeId> overlapping(const Walk& walk, const Node& base, const Node& target) {
  const auto [first, last] = reach(target);
  std::vector<NodeId> found;
  for (NodeId id = 0; id < std::ssize(walk.visits()); ++id) {
    const Node& leaf = *walk.visits()[id].node;
    if (leaf.placement() == nullptr ||
        leaf.placement()->buffer.get() != base.placement()->buffer.get())
      continue;
    if (&leaf == &base && walk.visits()[id].edges == 1) continue;
    if (reach(leaf).first <= last && first <= reach(leaf).second) found.push_back(id);
  }
  return found;
}

bool is_same_view(const Node& a, const Node& b) {
  return a.placement()->offset == b.placement()->offset &&
         a.placement()->strides == b.placement()->strides;
}

}  // namespace

std::unique_ptr<Placement> redirect_in_place(Walk& walk) {
  const Node& scatter = *walk.visits().back().node;
  Node& base = *scatter.operands()[0];
  const Node& value = *scatter.operands()[1];
  const Placement* placement = base.placement();
  // A small view would keep all of a large buffer alive.
  if (placement == nullptr || 2 * base.bytes() < placement->buffer->bytes()) return nullptr;
  if (!has_distinct_elements(base) || !is_dead(walk, *placement->buffer)) return nullptr;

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
    return !is_same_view(*walk.visits()[id].node, *target);
  };
  if (jit::is_large_update(value.size(), base.size()) &&
      (indexed || std::ranges::any_of(hazards, is_shifted))) {
    return nullptr;
  }
  walk.redirect_scatter(*target, attributes, hazards);
  return std::make_unique<Placement>(*placement);
}

}  // namespace ingot::runtime

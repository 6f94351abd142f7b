// The compiler's passes, from top to bottom.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "jit/checks.h"
#include "jit/cost.h"
#include "jit/fail.h"
#include "jit/library_operands.h"
#include "jit/lower.h"
#include "jit/narrow.h"
#include "jit/plan.h"
#include "jit/products.h"
#include "jit/simplify.h"
#include "jit/split.h"
#include "jit/updates.h"

namespace ingot::jit {
namespace {

/// Rows that are jammed together give up streaming, so they must save a good deal.
constexpr double jamming_penalty = 1.2;

/// Each slot counts once, by its largest read, since neighbouring reads meet in the cache.
std::int64_t bytes_read(const Fused& fused, const Group& group) {
  std::map<int, std::int64_t> slots;
  for (const Use& read : group.reads) {
    const Place& place = fused.memory.places[read.node];
    if (place.slot < 0) continue;
    std::int64_t bytes = bytes_of(fused.graph[read.node].type);
    for (std::size_t axis = 0; axis < read.index.size(); ++axis) {
      const Range range = fused.fusion.algebra.range(read.index[axis]);
      if (place.strides[axis] != 0) bytes *= range.high - range.low + 1;
    }
    slots[place.slot] = std::max(slots[place.slot], bytes);
  }
  std::int64_t total = 0;
  for (const auto& [slot, bytes] : slots) total += bytes;
  return total;
}

std::string summary(const Fused& fused, const Group& group) {
  const auto is_stored = [&](NodeId id) { return fused.fusion.reasons[id].has_value(); };
  std::string text;
  for (const NodeId id : group.stored) {
    if (text.size() > 1000) return text + "; ...";
    text += fmt::format("{}%{} = {}", text.empty() ? "" : "; ", id,
                        expression_text(fused.graph, id, is_stored));
  }
  return text;
}

void add_library_call(Launch& launch, const Fused& fused, NodeId id) {
  const GraphNode& node = fused.graph[id];
  launch.call = *node.call;
  launch.library = fused.target.library_for(node.procedure());
  for (std::size_t k = 0; k < node.operands.size(); ++k) {
    const Place& place = fused.memory.places[node.operands[k]];
    launch.call->operands[k].offset += place.offset;
    launch.slots.push_back(place.slot);
  }
  launch.slots.push_back(fused.memory.places[id].slot);
  launch.work = INT64_MAX;
}

/// Lowers each schedule, and keeps the cheapest.
void add_kernel(Launch& launch, const Fused& fused, const Group& group) {
  const std::int64_t cache = fused.target.cache_bytes;
  const bool fresh = std::ranges::none_of(group.stored, [&](NodeId id) {
    const NodeKind kind = fused.graph[id].kind;
    return kind == NodeKind::scatter || kind == NodeKind::assign || kind == NodeKind::sweep;
  });
  const bool stream = cache > 0 && fresh && launch.bytes_written > cache / 4 &&
                      launch.bytes_read + launch.bytes_written > cache;

  const bool prefetch = cache > 0 && launch.bytes_read > cache / 2;

  BuiltKernel built;
  double fastest = HUGE_VAL;
  for (const Schedule& schedule : schedules(fused, group)) {
    BuiltKernel candidate =
        lower(fused, group, schedule, {.stream = stream && !schedule.jammed, .prefetch = prefetch});
    verify(candidate.kernel);
    const double work =
        group_cost(candidate, fused.target) * static_cast<double>(schedule.groups());

    const double time = work * (schedule.jammed ? jamming_penalty : 1) /
                        groups_at_once(schedule.groups(), schedule.lanes, fused.target);
    if (time >= fastest) continue;
    fastest = time;
    built = std::move(candidate);
    launch.groups = schedule.groups();
    launch.work = static_cast<std::int64_t>(std::clamp(work, 1.0, 0x1p62));
  }
  launch.kernel = std::move(built.kernel);

  launch.slots = std::move(built.buffers);
  launch.arguments = std::move(built.arguments);
}

Launch make_launch(const Fused& fused, const Group& group) {
  Launch launch;
  launch.bytes_read = bytes_read(fused, group);
  for (const NodeId id : group.stored) {
    const GraphNode& node = fused.graph[id];
    launch.bytes_written += node.kind == NodeKind::scatter
                                ? element_count(group.shape) * bytes_of(node.type)
                                : node.bytes();
    launch.stored.push_back({id, fused.memory.places[id].slot, *fused.fusion.reasons[id]});
  }
  const NodeId first = group.stored[0];
  fused.graph[first].kind == NodeKind::library ? add_library_call(launch, fused, first)
                                               : add_kernel(launch, fused, group);
  launch.kernel.summary = summary(fused, group);
  return launch;
}

}  // namespace

Plan make_plan(const Tape& tape, const Target& target) {
  Plan plan;
  plan.graph = simplify(narrow_to_slices(simplify(generate_products(decode(tape), target))));
  complete_checks(plan.graph);
  plan.graph = plan_updates(plan.graph, target);
  plan.graph = split_long_axes(plan.graph, target);
  plan.graph = place_library_operands(plan.graph);
  drop_needless_copies(plan.graph);
  verify(plan.graph);
  Fusion fusion = fuse(plan.graph, target);
  if (separate_overlaps(plan.graph, fusion)) fusion = fuse(plan.graph, target);
  const Memory memory = assign_memory(plan.graph, fusion);
  for (const Group& group : fusion.groups) {
    plan.launches.push_back(make_launch({plan.graph, target, fusion, memory}, group));
  }
  plan.slot_bytes = memory.slot_bytes;
  plan.fault_slot = memory.fault_slot;
  for (const NodeId id : plan.graph.results)
    plan.result_strides.push_back(memory.places[id].strides);
  verify(plan);
  return plan;
}

}  // namespace ingot::jit

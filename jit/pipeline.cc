// The compiler's passes, from top to bottom.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "jit/checks.h"
#include "jit/cost.h"
#include "jit/fail.h"
#include "jit/interruption.h"
#include "jit/library_operands.h"
#include "jit/lower.h"
#include "jit/narrow.h"
#include "jit/plan.h"
#include "jit/products.h"
#include "jit/simplify.h"
#include "jit/sort.h"
#include "jit/split.h"
#include "jit/transforms.h"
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
  launch.library = fused.target.library_for_call != nullptr
                       ? fused.target.library_for_call(*node.call)
                       : fused.target.library_for(node.procedure());
  for (std::size_t k = 0; k < node.operands.size(); ++k) {
    const Place& place = fused.memory.places[node.operands[k]];
    launch.call->operands[k].offset += place.offset;
    launch.slots.push_back(place.slot);
  }
  launch.slots.push_back(fused.memory.places[id].slot);
  launch.work = INT64_MAX;
}

/// Whether whole steps of the lanes can bring the stores to a boundary. Where an unrolled loop is
/// part of an axis and a border comes before it, they may always lie between two.
bool can_stream(const Schedule& schedule, const IndexAlgebra& algebra) {
  if (schedule.jammed) return false;
  for (const Nest& nest : schedule.nests) {
    for (const Loop& loop : nest.loops) {
      const auto is_shared = [&](Index axis) {
        return algebra.depends_on(axis, loop.variable) && algebra.variables(axis).size() > 1;
      };
      if (schedule.nests.size() > 1 && loop.mode == Loop::Mode::unrolled &&
          std::ranges::any_of(nest.index, is_shared))
        return false;
    }
  }
  return true;
}

/// Lowers each schedule, and keeps the cheapest.
void add_kernel(Launch& launch, const Fused& fused, const Group& group, const Chain* chain) {
  const std::int64_t cache = fused.target.cache_bytes;
  const bool fresh = std::ranges::none_of(group.stored, [&](NodeId id) {
    const NodeKind kind = fused.graph[id].kind;
    return kind == NodeKind::scatter || kind == NodeKind::assign || kind == NodeKind::sweep;
  });
  const bool feeds_chain =
      chain != nullptr && &group != &fused.fusion.groups[chain->first + chain->count - 1];
  const bool stream = cache > 0 && fresh && !feeds_chain && launch.bytes_written > cache / 4 &&
                      launch.bytes_read + launch.bytes_written > cache;

  const bool prefetch = cache > 0 && launch.bytes_read > cache / 2 &&
                        (chain == nullptr || &group == &fused.fusion.groups[chain->first]);

  BuiltKernel built;
  double fastest = HUGE_VAL;
  for (const Schedule& schedule : schedules(fused, group, chain != nullptr)) {
    allow_interruption();
    BuiltKernel candidate = lower(
        fused, group, schedule,
        {.stream = stream && can_stream(schedule, fused.fusion.algebra), .prefetch = prefetch});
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

void add_locals(Launch& launch, const Fused& fused, const Group& group, const Chain& chain) {
  for (int stage = 0; stage < chain.count; ++stage) {
    const Group& producer = fused.fusion.groups[chain.first + stage];
    for (const NodeId id : producer.stored) {
      const bool is_used =
          &producer == &group || std::ranges::count(group.reads, id, &Use::node) > 0;
      if (!is_used || std::ranges::count(chain.locals, id) == 0) continue;
      for (int buffer = 0; buffer < std::ssize(launch.slots); ++buffer) {
        if (launch.slots[buffer] == fused.memory.places[id].slot)
          launch.locals.push_back(
              {buffer, stage, fused.graph[id].bytes() / producer.shape[row_axis(producer)]});
      }
    }
  }
}

Launch make_launch(const Fused& fused, const Group& group, const Chain* chain) {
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
                                               : add_kernel(launch, fused, group, chain);
  if (chain != nullptr) add_locals(launch, fused, group, *chain);
  launch.kernel.summary = summary(fused, group);
  return launch;
}

/// Storing is cheap within a chain, so fusion first counts on that. If some value that it stored
/// for that reason is in no chain after all, it starts again.
Fusion fuse_into_chains(Plan& plan, const Target& target) {
  for (bool counts_on_strips = has_strips(plan.graph, target);; counts_on_strips = false) {
    Graph graph = plan.graph;
    Fusion fusion = fuse(graph, target, counts_on_strips);
    if (separate_overlaps(graph, fusion)) fusion = fuse(graph, target, counts_on_strips);
    plan.chains = find_chains({graph, target, fusion, assign_memory(graph, target, fusion)});
    const auto is_chained = [&](NodeId id) {
      const auto group = std::ranges::find_if(fusion.groups, [&](const Group& each) {
        return std::ranges::count(each.stored, id) > 0;
      });
      return std::ranges::any_of(plan.chains, [&](const Chain& chain) {
        return chain.holds(static_cast<int>(group - fusion.groups.begin()));
      });
    };
    if (!std::ranges::all_of(fusion.stored_for_strips, is_chained)) continue;
    plan.graph = std::move(graph);
    return fusion;
  }
}

}  // namespace

Plan make_plan(const Graph& graph, const Target& target) {
  Plan plan;
  plan.graph = generate_transforms(generate_products(graph, target), target);
  plan.graph = simplify(narrow_to_slices(simplify(plan.graph)));
  complete_checks(plan.graph);
  plan.graph = plan_updates(plan.graph, target);
  plan.graph = split_long_axes(plan.graph, target);
  plan.graph = place_library_operands(plan.graph, target);
  drop_needless_copies(plan.graph);
  verify(plan.graph);
  Fusion fusion = fuse_into_chains(plan, target);
  const Memory memory = assign_memory(plan.graph, target, fusion, plan.chains);
  for (int number = 0; const Group& group : fusion.groups) {
    const auto chain =
        std::ranges::find_if(plan.chains, [&](const Chain& each) { return each.holds(number); });
    plan.launches.push_back(make_launch({plan.graph, target, fusion, memory}, group,
                                        chain == plan.chains.end() ? nullptr : &*chain));
    if (const NodeId id = group.stored[0]; is_generated_sort(plan.graph[id], target))
      generate_sort(plan.launches, memory.workspaces.at(id), target);
    ++number;
  }
  plan.slot_bytes = memory.slot_bytes;
  plan.fault_slot = memory.fault_slot;
  for (const NodeId id : plan.graph.results)
    plan.result_strides.push_back(memory.places[id].strides);
  verify(plan);
  return plan;
}

}  // namespace ingot::jit

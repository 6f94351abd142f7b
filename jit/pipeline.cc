// The compiler's passes, from top to bottom.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "jit/cost.h"
#include "jit/fail.h"
#include "jit/lower.h"
#include "jit/plan.h"
#include "jit/simplify.h"

namespace ingot::jit {
namespace {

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

Launch make_launch(const Fused& fused, const Group& group) {
  Launch launch;
  launch.bytes_read = bytes_read(fused, group);
  for (const NodeId id : group.stored) {
    launch.bytes_written += fused.graph[id].bytes();
    launch.stored.push_back({id, fused.memory.places[id].slot, *fused.fusion.reasons[id]});
  }
  const std::int64_t cache = fused.target.cache_bytes;
  const bool stream = cache > 0 && launch.bytes_written > cache / 4 &&
                      launch.bytes_read + launch.bytes_written > cache;

  const Schedule loops = schedule(fused, group);
  BuiltKernel built = lower(fused, group, loops, stream);
  verify(built.kernel);

  launch.groups = loops.nest.groups();
  launch.work = group_cost(built, fused.target) * static_cast<double>(launch.groups);
  launch.kernel = std::move(built.kernel);
  launch.kernel.summary = summary(fused, group);
  launch.slots = std::move(built.buffers);
  launch.arguments = std::move(built.arguments);
  return launch;
}

}  // namespace

Plan make_plan(const Tape& tape, const Target& target) {
  Plan plan;
  plan.graph = simplify(decode(tape));
  Fusion fusion = fuse(plan.graph, target);
  const Memory memory = assign_memory(plan.graph, fusion);
  for (const Group& group : fusion.groups) {
    plan.launches.push_back(make_launch({plan.graph, target, fusion, memory}, group));
  }
  plan.slot_bytes = memory.slot_bytes;
  for (const NodeId id : plan.graph.results)
    plan.result_strides.push_back(memory.places[id].strides);
  verify(plan);
  return plan;
}

}  // namespace ingot::jit

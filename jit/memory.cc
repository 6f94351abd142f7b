#include "jit/memory.h"

#include <algorithm>
#include <map>

#include "jit/checks.h"

namespace ingot::jit {

Memory assign_memory(const Graph& graph, const Fusion& fusion) {
  Memory memory;
  memory.places.resize(graph.size());
  const auto place = [&](NodeId id, int slot) {
    const Strides strides = dense_strides(graph[id].shape, fusion.layouts[id]);
    memory.places[id] = {.slot = slot, .strides = {strides.begin(), strides.end()}};
  };
  const auto new_slot = [&](NodeId id) {
    memory.slot_bytes.push_back(graph[id].bytes());
    return graph.input_slots + static_cast<int>(memory.slot_bytes.size()) - 1;
  };

  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!graph[id].has_slot()) continue;
    const Extents strides = graph[id].strides();
    memory.places[id] = {graph[id].slot(), graph[id].offset(), {strides.begin(), strides.end()}};
  }
  // A scatter lies where its base does. If that is an input, the result's own slot stays empty.
  const auto owner = [&](NodeId id) {
    return graph[id].kind == NodeKind::scatter ? graph[id].operands[0] : id;
  };
  for (const NodeId id : graph.results) {
    if (graph[owner(id)].has_slot()) {
      memory.slot_bytes.push_back(no_buffer);
    } else {
      place(owner(id), new_slot(id));
    }
    memory.places[id] = memory.places[owner(id)];
  }

  std::vector<int> reads_left(graph.size());
  for (const Group& group : fusion.groups) {
    for (const Use& read : group.reads) ++reads_left[read.node];
  }
  std::multimap<std::int64_t, int> free_slots;
  for (const Group& group : fusion.groups) {
    for (const NodeId id : group.stored) {
      memory.places[id] = memory.places[owner(id)];
      if (memory.places[id].slot >= 0) continue;
      const auto fit = free_slots.lower_bound(graph[id].bytes());
      place(id, fit == free_slots.end() ? new_slot(id) : free_slots.extract(fit).mapped());
    }
    for (const Use& read : group.reads) {
      const int slot = memory.places[read.node].slot;
      if (--reads_left[read.node] == 0 && slot >= graph.input_slots + std::ssize(graph.results)) {
        free_slots.emplace(memory.slot_bytes[slot - graph.input_slots], slot);
      }
    }
  }
  if (std::ranges::any_of(graph.nodes, may_fault)) {
    memory.fault_slot = graph.input_slots + static_cast<int>(memory.slot_bytes.size());
    memory.slot_bytes.push_back(2 * sizeof(std::int64_t));
  }
  return memory;
}

}  // namespace ingot::jit

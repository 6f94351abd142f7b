#include "jit/memory.h"

#include <algorithm>
#include <map>

#include "jit/checks.h"
#include "jit/sort.h"

namespace ingot::jit {

Memory assign_memory(const Graph& graph, const Target& target, const Fusion& fusion,
                     std::span<const Chain> chains) {
  Memory memory;
  memory.places.resize(graph.size());
  const auto place = [&](NodeId id, int slot) {
    const Strides strides = dense_strides(graph[id].shape, fusion.layouts[id]);
    memory.places[id] = {.slot = slot, .strides = {strides.begin(), strides.end()}};
  };
  const auto new_slot = [&](std::int64_t bytes) {
    memory.slot_bytes.push_back(bytes);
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
      place(owner(id), new_slot(graph[id].bytes()));
    }
    memory.places[id] = memory.places[owner(id)];
  }

  std::vector<int> reads_left(graph.size());
  for (const Group& group : fusion.groups) {
    for (const Use& read : group.reads) ++reads_left[read.node];
  }
  // A chain's launches are under way together, so only its local values may take each other's
  // slots.
  using FreeSlots = std::multimap<std::int64_t, int>;
  FreeSlots free_slots;
  FreeSlots free_in_chain;
  FreeSlots free_after_chain;
  const auto take = [&](FreeSlots& slots, std::int64_t bytes) {
    const auto fit = slots.lower_bound(bytes);
    return fit == slots.end() ? new_slot(bytes) : slots.extract(fit).mapped();
  };
  const auto release = [&](FreeSlots& slots, int slot) {
    if (slot >= graph.input_slots + std::ssize(graph.results))
      slots.emplace(memory.slot_bytes[slot - graph.input_slots], slot);
  };
  for (int number = 0; const Group& group : fusion.groups) {
    const Chain* chain = !chains.empty() && chains[0].holds(number) ? chains.data() : nullptr;
    const auto is_local = [&](NodeId id) {
      return chain != nullptr && std::ranges::count(chain->locals, id) > 0;
    };
    for (const NodeId id : group.stored) {
      memory.places[id] = memory.places[owner(id)];
      if (memory.places[id].slot >= 0) continue;
      const std::int64_t bytes =
          is_local(id) ? chain->slot_bytes(graph[id].bytes()) : graph[id].bytes();
      FreeSlots& slots = is_local(id) && free_in_chain.lower_bound(bytes) != free_in_chain.end()
                             ? free_in_chain
                             : free_slots;
      place(id, take(slots, bytes));
    }
    if (const NodeId id = group.stored[0]; is_generated_sort(graph[id], target)) {
      std::vector<int>& workspace = memory.workspaces[id];
      for (const std::int64_t bytes : sort_workspace(*graph[id].call, target))
        workspace.push_back(bytes > 0 ? take(free_slots, bytes) : -1);
      for (const int slot : workspace) release(free_slots, slot);
    }
    for (const Use& read : group.reads) {
      if (--reads_left[read.node] > 0) continue;
      FreeSlots& slots = is_local(read.node) ? free_in_chain
                         : chain != nullptr  ? free_after_chain
                                             : free_slots;
      release(slots, memory.places[read.node].slot);
    }
    ++number;
    if (chain == nullptr || chain->holds(number)) continue;
    free_slots.merge(free_in_chain);
    free_slots.merge(free_after_chain);
    chains = chains.subspan(1);
  }
  if (std::ranges::any_of(graph.nodes, may_fault)) {
    memory.fault_slot = graph.input_slots + static_cast<int>(memory.slot_bytes.size());
    memory.slot_bytes.push_back(2 * sizeof(std::int64_t));
  }
  return memory;
}

}  // namespace ingot::jit

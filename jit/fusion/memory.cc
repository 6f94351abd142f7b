#include "jit/fusion/memory.h"

#include <algorithm>
#include <map>

#include "jit/passes/checks.h"
#include "jit/sort/sort.h"

namespace ingot::jit {

Memory assign_memory(const Graph& graph, const Target& target, const Fusion& fusion) {
  Memory memory;
  memory.places.resize(graph.size());
  const auto place = [&](NodeId id, int slot) {
    memory.places[id] = {.slot = slot,
                         .strides = dense_strides(graph[id].shape, fusion.layouts[id])};
  };
  const auto new_slot = [&](Size bytes) {
    memory.slot_bytes.push_back(bytes);
    return graph.input_slots + static_cast<int>(memory.slot_bytes.size()) - 1;
  };

  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!graph[id].has_slot()) continue;
    const MemoryOf<Size>& given = graph[id].memory();
    memory.places[id] = {given.slot, given.offset, given.strides};
  }
  // A scatter lies where its base does. If that is an input, the result's own slot stays empty.
  std::vector<NodeId> owners(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id)
    owners[id] = graph[id].kind == NodeKind::scatter ? owners[graph[id].operands[0]] : id;
  const auto owner = [&](NodeId id) { return owners[id]; };
  for (const NodeId id : graph.results) {
    if (graph[owner(id)].has_slot()) {
      memory.slot_bytes.emplace_back(no_buffer);
    } else {
      place(owner(id), new_slot(graph[id].bytes()));
    }
    memory.places[id] = memory.places[owner(id)];
  }

  std::vector<int> reads_left(graph.size());
  for (const Cluster& cluster : fusion.clusters) {
    for (const Use& read : cluster.reads) ++reads_left[owner(read.node)];
  }
  // A chain's launches are under way together, so only its local values may take each other's
  // slots.
  using FreeSlots = std::multimap<std::int64_t, int>;
  FreeSlots free_slots;
  FreeSlots free_in_chain;
  FreeSlots free_after_chain;
  const auto take = [&](FreeSlots& slots, Size bytes) {
    const auto fit = slots.lower_bound(bytes.value());
    if (fit == slots.end()) return new_slot(bytes);
    Size& room = memory.slot_bytes[fit->second - graph.input_slots];
    room = larger(room, bytes);
    return slots.extract(fit).mapped();
  };
  const auto release = [&](FreeSlots& slots, int slot) {
    if (slot >= graph.input_slots + std::ssize(graph.results))
      slots.emplace(memory.slot_bytes[slot - graph.input_slots].value(), slot);
  };
  for (int number = 0; const Cluster& cluster : fusion.clusters) {
    const Chain* chain = fusion.chain_of(number);
    const auto is_local = [&](NodeId id) {
      return chain != nullptr && std::ranges::count(chain->locals, id) > 0;
    };
    for (const NodeId id : cluster.stored) {
      memory.places[id] = memory.places[owner(id)];
      if (memory.places[id].slot >= 0) continue;
      const Size bytes =
          is_local(id) ? chain->slot_bytes(graph[id].bytes().fixed()) : graph[id].bytes();
      FreeSlots& slots =
          is_local(id) && free_in_chain.lower_bound(bytes.value()) != free_in_chain.end()
              ? free_in_chain
              : free_slots;
      place(id, take(slots, bytes));
    }
    if (const NodeId id = cluster.stored[0]; is_generated_sort(graph[id], target)) {
      std::vector<int>& workspace = memory.workspaces[id];
      for (const std::int64_t bytes :
           sort_workspace(resolve(*graph[id].call, &Size::fixed), target))
        workspace.push_back(bytes > 0 ? take(free_slots, bytes) : -1);
      for (const int slot : workspace) release(free_slots, slot);
    }
    for (const Use& read : cluster.reads) {
      if (--reads_left[owner(read.node)] > 0) continue;
      FreeSlots& slots = is_local(read.node) ? free_in_chain
                         : chain != nullptr  ? free_after_chain
                                             : free_slots;
      release(slots, memory.places[read.node].slot);
    }
    ++number;
    if (chain == nullptr || chain->holds(number)) continue;
    free_slots.merge(free_in_chain);
    free_slots.merge(free_after_chain);
  }
  if (std::ranges::any_of(graph.nodes, may_fault)) {
    memory.fault_slot = graph.input_slots + static_cast<int>(memory.slot_bytes.size());
    memory.slot_bytes.emplace_back(2 * sizeof(std::int64_t));
  }
  return memory;
}

}  // namespace ingot::jit

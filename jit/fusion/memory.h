// Gives every stored value a place. A temporary takes over the slot of one that is no longer
// needed, so a long chain of kernels runs in a few buffers.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "jit/fusion.h"
#include "jit/strips.h"

namespace ingot::jit {

/// The size of the slot of a result that lies in an input.
inline constexpr std::int64_t no_buffer = -1;

/// Where a node's elements lie.
struct Place {
  int slot = -1;
  std::int64_t offset = 0;
  std::vector<std::int64_t> strides = {};
};

/// Slots are numbered: the inputs, then the results, then the temporaries.
struct Memory {
  /// For each input and each stored node.
  std::vector<Place> places;
  /// For each generated sort, the temporaries between its launches. See "jit/sort.h".
  std::map<NodeId, std::vector<int>> workspaces;
  /// The size of each slot after the inputs.
  std::vector<std::int64_t> slot_bytes;
  /// The temporary in which kernels report a bad index, if there are checks.
  int fault_slot = -1;
};

Memory assign_memory(const Graph& graph, const Target& target, const Fusion& fusion,
                     std::span<const Chain> chains = {});

}  // namespace ingot::jit

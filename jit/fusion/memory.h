// Gives every stored node a place in one of the plan's buffers, which are called slots. A temporary
// takes over the slot of one that is no longer needed, so a long run of kernels needs only a few.
//
//   cluster 1: %1 = scan(input0)        %1 in temporary0
//   cluster 2: %2 = scan(%1)       ->   %2 in temporary1
//   cluster 3: %3 = scan(%2)            %3 in temporary0
//   cluster 4: %4 = scan(%3)            %4 in result0
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "jit/fusion/fusion.h"

namespace ingot::jit {

/// The size of the slot of a result that lies in an input.
inline constexpr std::int64_t no_buffer = -1;

/// Where a node's elements lie.
struct Place {
  int slot = -1;
  Size offset = 0;
  Sizes strides = {};
};

/// Slots are numbered: the inputs, then the results, then the temporaries.
struct Memory {
  /// For each input and each stored node.
  std::vector<Place> places;
  /// For each generated sort, the temporaries between its launches. See "jit/sort/sort.h".
  std::map<NodeId, std::vector<int>> workspaces;
  /// The size of each slot after the inputs.
  Sizes slot_bytes;
  /// The temporary in which kernels report a bad index, if there are checks.
  int fault_slot = -1;
};

Memory assign_memory(const Graph& graph, const Target& target, const Fusion& fusion);

/// Such as "input0", "result1" or "temporary2".
std::string slot_name(const Graph& graph, int slot);
std::string to_string(const Graph& graph, const Memory& memory);

}  // namespace ingot::jit

// On a target with no library for it, a sort is a merge sort in launches of the plan. The first
// sorts tiles in scratch, and each of the others merges pairs of sorted runs.
//
//   %1: float32[10000] = sort(input0)      runs of 4352:  input0     -> result0
//                                          runs of 8704:  result0    -> temporary0
//                                          runs of 10000: temporary0 -> result0
//
// If only the first k positions are wanted, no run keeps more than k elements. While k is small
// beside a tile, what is left of the runs is sorted in tiles again.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "jit/graph/graph.h"
#include "jit/sort/kernels.h"
#include "jit/target/target.h"

namespace ingot::jit {

bool is_generated_sort(const GraphNode& node, const Target& target);

/// The bytes of each buffer that the launches need between them. Some may be 0.
std::vector<std::int64_t> sort_workspace(const LibraryCall& call, const Target& target);

/// The operand's rows must be contiguous and evenly spaced.
std::vector<SortRound> sort_rounds(const LibraryCall& call, const Target& target);

/// The rounds write to two pairs of buffers in turn, each for keys and for positions, and the last
/// round has the first pair's turn. This is where a round's pair starts in the workspace.
std::size_t turn_of(std::size_t round, std::size_t rounds);

}  // namespace ingot::jit

// A run of kernels whose rows depend only on nearby rows, as a stencil's steps do, goes strip by
// strip: each kernel computes the few rows that the next one needs. What passes between them then
// stays in one core's cache. Neighbouring strips repeat the rows at their edges, so none waits for
// another; where a result has such rows, both write the same values to them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "jit/tape.h"

namespace ingot::jit {

struct Fused;
struct Graph;
struct Group;
struct Target;

/// The `Argument::scalar` of the first row that a launch computes, and of the one after its last.
inline constexpr int strip_begin = -2;
inline constexpr int strip_end = -3;

struct Chain {
  /// Some rows of one of the chain's launches, which count from its first.
  struct Piece {
    int stage;
    std::int64_t begin;
    std::int64_t end;
  };
  using Strip = std::vector<Piece>;

  /// Among the groups, and so among the launches.
  int first = 0;
  int count = 0;
  /// Each has one piece for each stage, which may be empty. They run side by side, and a worker
  /// keeps their rows of each local value in its own region of that value's slot.
  std::vector<Strip> strips = {};
  /// Those that need rows far apart, as where a `roll` wraps. They run first, on whole slots.
  std::vector<Strip> scattered = {};
  /// The stored nodes that nothing outside the chain reads.
  std::vector<NodeId> locals = {};
  int workers = 1;
  std::int64_t region_bytes = 0;

  [[nodiscard]] bool holds(int launch) const { return launch >= first && launch < first + count; }
  /// What a local value of this size needs.
  [[nodiscard]] std::int64_t slot_bytes(std::int64_t whole) const {
    return std::max(workers * region_bytes, scattered.empty() ? 0 : whole);
  }
};

/// The axis whose steps are a group's rows: the slowest in memory.
int row_axis(const Group& group);

/// Only a processor has the caches for them, and a check must end before the next launch starts.
bool has_strips(const Graph& graph, const Target& target);

std::vector<Chain> find_chains(const Fused& fused);

}  // namespace ingot::jit

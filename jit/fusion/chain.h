// A chain is a run of launches, its links, that go through their rows together, a strip at a time.
// "jit/schedule/strips.h" says why, and finds them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "jit/graph/tape.h"

namespace ingot::jit {

/// The `Argument::scalar` of the first row that a launch computes, and of the one after its last.
inline constexpr int strip_begin = -2;
inline constexpr int strip_end = -3;

struct Chain {
  /// Some rows of one of the chain's launches, which count from its first.
  struct Piece {
    int link;
    std::int64_t begin;
    std::int64_t end;
  };
  using Strip = std::vector<Piece>;

  /// Among the clusters, and so among the launches.
  int first = 0;
  int count = 0;
  /// Each has one piece for each link, which may be empty. They run side by side, and a worker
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

}  // namespace ingot::jit

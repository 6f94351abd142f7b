// Bounds the graph that a loop without `eval` builds, by cutting it: evaluating the newest node
// together with the other values that the loop carries.
//
// A cut waits for the place in the loop's body where an earlier one fell, so that each piece of the
// loop is the same tape.
#pragma once

#include "runtime/node.h"

namespace ingot::runtime {

/// From this depth on, a graph is cut at the next familiar place.
inline constexpr int cut_depth = 192;
/// At each multiple of this depth but the first, a graph that may be wide has its nodes counted.
inline constexpr int census_interval = 16;
/// A graph may keep this much memory alive, beyond twice the size of its result.
inline constexpr float pinned_allowance = 128 << 20;

void consider_cut(Node& node);

/// Call it on each new node. It rarely does more than compare two estimates.
inline void bound_growth(Node& node) {
  if (node.depth.load(std::memory_order_relaxed) >= 2 * census_interval ||
      node.bytes_beneath.load(std::memory_order_relaxed) > pinned_allowance) {
    consider_cut(node);
  }
}

}  // namespace ingot::runtime

// Bounds the graph that a loop without `eval` builds, by cutting it.
//
// Once a graph is deep, is wide, or alone keeps a few times its result alive, the steps that its
// loop has completed are evaluated: see "runtime/evaluate/loops.h". A graph in which no loop can be
// found may grow much further. Then its newest node is evaluated, with the other values that are
// held.
#pragma once

#include "runtime/graph/walk.h"

namespace ingot::runtime {

/// From this depth on, the loop of a graph is looked for.
inline constexpr int cut_depth = 384;
/// From this one, a graph that may be wide has its nodes counted.
inline constexpr int census_depth = 32;
/// A loop may keep this much memory alive, beyond the size of two results.
inline constexpr float loop_allowance = 1 << 20;

/// The bytes of the buffers that nothing but the walk keeps alive.
std::int64_t pinned_bytes(const Walk& walk);

void consider_cut(Node& node);

/// Call it on each new node. It rarely does more than compare two estimates.
inline void bound_growth(Node& node) {
  if (node.depth.load(std::memory_order_relaxed) >= census_depth ||
      node.kind() == jit::NodeKind::reduce ||
      node.bytes_beneath.load(std::memory_order_relaxed) > loop_allowance) {
    consider_cut(node);
  }
}

}  // namespace ingot::runtime

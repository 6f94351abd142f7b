// Decides which values go to memory, and which of those share a kernel. Everything else is computed
// where it is used.
//
// One pass runs from the results to the inputs. On reaching a node it knows every index at which
// every kernel needs it, so it can weigh computing it there against storing it.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "jit/graph.h"
#include "jit/index.h"
#include "jit/layout.h"
#include "jit/target.h"

namespace ingot::jit {

/// A node, at an index in terms of its group's.
struct Use {
  NodeId node;
  Tuple index;
};

/// Stored nodes of one shape and layout, and all that is computed for them: one kernel.
struct Group {
  std::vector<NodeId> stored;
  /// A variable for each axis of the stored nodes.
  Tuple index;
  /// Its reads of inputs, of other groups' nodes, and of iotas.
  std::vector<Use> reads = {};
  /// Simple instructions, over the whole launch.
  double work = 0;
  /// The sizes of the widest type that it computes in, and of the narrowest that it moves.
  int widest = 1;
  int narrowest = 8;
};

struct Fusion {
  IndexAlgebra algebra;
  std::vector<AxisOrder> layouts;
  /// In the order in which they run.
  std::vector<Group> groups;
  /// For each node: whether it is stored, and why.
  std::vector<std::optional<Reason>> reasons;
};

Fusion fuse(const Graph& graph, const Target& target);

}  // namespace ingot::jit

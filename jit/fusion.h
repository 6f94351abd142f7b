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

/// A reduction this short is cheap enough for several groups to repeat.
inline constexpr std::int64_t short_reduction = 64;

/// A node, at an index in terms of its group's.
struct Use {
  NodeId node;
  Tuple index;
};

/// Stored nodes of one shape and layout, and all that is computed for them: one kernel.
struct Group {
  std::vector<NodeId> stored;
  /// The elements that it visits, and in what order: those of the stored nodes, or of a scatter's
  /// value.
  std::vector<std::int64_t> shape;
  AxisOrder order;
  /// A variable for each of those axes.
  Tuple index;
  /// Its reads of inputs, of other groups' nodes, and of iotas.
  std::vector<Use> reads = {};
  /// Simple instructions, over the whole launch.
  double work = 0;
  /// The sizes of the widest type that it computes in, and of the narrowest that it moves.
  int widest = 1;
  int narrowest = 8;
  /// Whether it has loops that may end sooner for some elements than for others.
  bool diverges = false;
};

struct Fusion {
  IndexAlgebra algebra;
  std::vector<AxisOrder> layouts;
  /// In the order in which they run.
  std::vector<Group> groups;
  /// For each node: whether it is stored, and why.
  std::vector<std::optional<Reason>> reasons;
  /// For each node: the simple instructions for one element, and the longest chain of reductions
  /// that a kernel computes to get it.
  std::vector<double> costs;
  std::vector<int> stages;
  /// The nodes that are worth storing only in a chain. See "jit/strips.h".
  std::vector<NodeId> stored_for_strips;
};

/// With `counts_on_strips`, it takes the values that stencils read to stay in the cache.
Fusion fuse(const Graph& graph, const Target& target, bool counts_on_strips);

}  // namespace ingot::jit

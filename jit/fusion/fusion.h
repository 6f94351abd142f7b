// Fusion decides which nodes are stored in memory, and gathers those into clusters. Each cluster
// becomes one kernel. Every other node is computed inside the kernels that use it, which saves its
// trip through memory, but repeats its work if it is used at several indices.
//
// The pass runs from the results to the inputs. On reaching a node it knows every index at which
// every cluster needs it, so it can weigh computing it there against storing it. In `e[:, None] *
// e`, where `e = exp(x)`, each element of `e` would be computed a thousand times, so it is stored:
//
//   %1: float32[1000] = exp(%0)                     cluster 1: %1 = exp(input0)
//   %2: float32[1000, 1] = %1[i0]              ->   cluster 2: %3 = multiply(%1[i0], %1)
//   %3: float32[1000, 1000] = multiply(%2, %1)
//
// (`i0` is the index along a node's first axis, so `%1[i0]` is a view.)
//
// The estimate takes a cluster's loops to nest in the order of its axes in memory, and counts a
// node as computed once for each step of the innermost loop that its index depends on. In a softmax
// over rows, the maximum and the sum are needed at (i0, 0), which depends only on the row. So each
// is computed once for a row, as if it were stored. The exponential is needed at two indices,
// inside the sum and beside it. Even computing it twice, which lowering avoids if a row fits in
// scratch, would cost less than a trip through memory. Nothing but the result is stored, and there
// is one cluster:
//
//   %1: float32[512, 1] = reduce<maximum, 1>(%0)
//   %2: float32[512, 1000] = subtract(%0, %1)
//   %3: float32[512, 1000] = exp(%2)               ->   cluster 1: %5 = divide(...)
//   %4: float32[512, 1] = reduce<add, 1>(%3)
//   %5: float32[512, 1000] = divide(%3, %4)
//
// If a large array has fewer rows than `Target::busy_groups`, whole rows would leave the device
// idle. The maximum and the sum are then stored, and there are three kernels. A GPU needs about a
// thousand rows. Very long rows have also been divided by "jit/passes/split.h".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jit/fusion/chain.h"
#include "jit/fusion/tiling.h"
#include "jit/graph/graph.h"
#include "jit/graph/layout.h"
#include "jit/graph/sum_order.h"
#include "jit/kernel/index.h"
#include "jit/target/target.h"

namespace ingot::jit {

/// A reduction this short is cheap enough for several groups to repeat.
inline constexpr std::int64_t short_reduction = 64;

/// A node, at an index in terms of its cluster's.
struct Use {
  NodeId node;
  Tuple index;
};

/// Stored nodes of one shape and layout, and all that is computed for them: one kernel.
struct Cluster {
  std::vector<NodeId> stored;
  /// The elements that it visits, and in what order: those of the stored nodes, or of a scatter's
  /// value.
  Sizes shape;
  AxisOrder order;
  /// A variable for each of those axes, or with a tiling an expression of its variables.
  Tuple index;
  /// Its reads of inputs, of other clusters' nodes, and of iotas.
  List<Use> reads = {};
  /// Simple instructions, over the whole launch.
  double work = 0;
  /// And in its kernel, with each counted once.
  int code = 0;
  /// The sizes of the widest type that it computes in, and of the narrowest that it moves.
  int widest = 1;
  int narrowest = 8;
  /// Whether it has loops that may end sooner for some elements than for others.
  bool diverges = false;
  /// Set if it computes contractions.
  std::optional<Tiling> tiling = {};
};

struct Fusion {
  IndexAlgebra algebra;
  std::vector<AxisOrder> layouts;
  /// For each node: the order that it must keep, if any.
  std::vector<std::optional<SumOrder>> sum_orders;
  /// In the order in which they run.
  std::vector<Cluster> clusters;
  /// For each node: whether it is stored, and why.
  std::vector<std::optional<Reason>> reasons;
  /// For each node: the simple instructions for one element, and the longest chain of reductions
  /// that a kernel computes to get it.
  std::vector<double> costs;
  std::vector<int> reduction_depths;
  /// The nodes that are worth storing only in a chain. See "jit/schedule/strips.h".
  std::vector<NodeId> stored_for_strips;
  /// Empty until `fuse_into_chains` has found them.
  std::vector<Chain> chains;

  /// The chain that the cluster of this number is a link of, or null.
  [[nodiscard]] const Chain* chain_of(int cluster) const {
    const auto found =
        std::ranges::find_if(chains, [&](const Chain& chain) { return chain.holds(cluster); });
    return found == chains.end() ? nullptr : &*found;
  }
};

/// With `counts_on_strips`, it takes the values that stencils read to stay in the cache.
Fusion fuse(const Graph& graph, const Target& target, bool counts_on_strips);

/// What a cluster stores, each node as an expression of inputs and of other stored nodes.
std::string summarise(const Graph& graph, const Fusion& fusion, const Cluster& cluster);
std::string to_string(const Graph& graph, const Fusion& fusion);

}  // namespace ingot::jit

// The state of the pass "fusion", which places the nodes from the last to the first.
#pragma once

#include <map>
#include <set>

#include "jit/fusion/fusion.h"

namespace ingot::jit {

inline constexpr int contraction_code = 60;
/// Parameters left for extents and strides.
inline constexpr int reserved_parameters = 16;

/// Scans, scatters and libraries write as they go, so each is stored by a launch of its own. So
/// are segments, whose loops leave no lanes for what follows.
inline std::optional<Reason> own_launch(const GraphNode& node) {
  if (node.kind == NodeKind::library) return Reason::library;
  if (node.runs_in_order()) return Reason::scan;
  if (node.kind == NodeKind::scatter) return Reason::scatter;
  if (node.kind == NodeKind::segment) return Reason::segments;
  return std::nullopt;
}

class Fuser {
 public:
  Fuser(const Graph& graph, const Target& target, bool counts_on_strips);
  Fusion run() &&;

 private:
  /// A cluster while it grows. Those of a higher level run earlier.
  struct OpenCluster {
    Cluster cluster;
    int level = 0;
    int most_code = 0;
    int parameters = reserved_parameters;
    /// The indices of the long reductions that it computes.
    std::vector<Tuple> long_reductions = {};
  };

  /// For each kernel that needs a node: the indices, each with the share of the elements for which
  /// the concats above it lead there.
  using Needs = OrderedTable<int, OrderedTable<Tuple, double>>;

  void estimate_costs();
  void count_reduction_depths();
  /// How often a value at this index is computed: as often as its innermost loop runs.
  double evaluations(const Tuple& index) const;
  /// The parameters that a kernel gains by computing a node instead of loading it.
  int added_parameters(NodeId id, int number) const;
  bool is_long_reduction(const GraphNode& node) const;
  /// Whether a long reduction would be computed so seldom, for so many elements, that the kernel
  /// could not be divided among groups without each repeating it; or so often, inside another
  /// reduction that has too few results to divide.
  bool starves_groups(const GraphNode& node, const Cluster& cluster, const Tuple& index,
                      double share) const;
  /// Concats and reshapes add to the arithmetic of every address beneath them.
  bool nests_too_deeply(const GraphNode& node, const OrderedTable<Tuple, double>& indices) const;
  /// Whether a concat is read through sliding windows, whose borders no cut of one loop removes.
  bool defies_peeling(const GraphNode& node, const Tuple& index) const;
  bool is_uncut(const Tuple& index) const;
  /// Whether it is a sweep with nothing for lanes or threads to share.
  bool is_serial(const Cluster& cluster) const;
  std::optional<Reason> reason_to_store(NodeId id);
  bool can_join(NodeId id, int number) const;
  /// The code of a short last axis may be unrolled.
  int most_code_for(const Cluster& cluster) const;
  int new_cluster(NodeId id, int level);
  /// Reductions at one index share their loops, so they share their variables here too. One that
  /// waits for another needs a pass of its own. Two passes count as one, since the second can
  /// recall what the first computed.
  Index inner_variable(int passes, Size extent, const Tuple& outer, bool is_loop);
  /// The kernel that stores a node must run before every other kernel that needs it.
  int cluster_for(NodeId id);
  void need(NodeId id, int number, Tuple index, double share);
  static void note_traffic(Cluster& cluster, DType type);
  void read(NodeId id, int number, const Tuple& index, double share);
  void compute(NodeId id, int number, const Tuple& index, double share);
  void place(NodeId id);

  // These bring contractions into clusters, and are in "fuser_tiles.cc".
  /// Whether a value belongs to one of a tiling's rows, and to none of its columns.
  bool is_of_row(const Tiling& tiling, const Tuple& index) const;
  /// A tiled kernel has long reductions only along whole rows, and does not peel off borders.
  bool hinders_tiles(NodeId id, const Tiling& tiling, const Tuple& index, bool oversize) const;
  /// A copy changes the order in memory, which is worth doing once if tiles come back to it.
  bool is_read_again(const GraphNode& node, const OrderedTable<Tuple, double>& indices) const;
  /// Whether tiles would take the rows or the columns of a long product out of their order, and so
  /// read its factors piecemeal.
  bool is_scrambled(NodeId id, const Tiling& tiling, const Tuple& index) const;
  bool packs_whole_rows(const GraphNode& node, const Tiling& tiling, int left) const;
  /// Rewrites all that a cluster has been asked for in other variables.
  void rename(int number, IndexAlgebra::Substitution& renaming);
  /// Gives a cluster the tiling that suits a contraction at this index, if there is one.
  bool start_tiling(NodeId id, int number, const Tuple& wanted);
  double tiles_along(Size extent) const;
  /// Whether the one cluster that needs a contraction can compute it, each element once. If so, the
  /// cluster has a tiling from here on.
  bool joins_tiles(NodeId id);
  /// Asks for the factors of a contraction, each at variables of its own.
  void tile(NodeId id, int number);

  const Graph& graph_;
  const Target& target_;
  bool counts_on_strips_;
  std::vector<Needs> needs_;
  /// For each node, the longest chain of reductions that it may wait for.
  std::vector<int> passes_before_;
  /// For each node, roughly how many of its reads have to choose between the parts of a concat.
  std::vector<int> borders_;
  /// The variables of long reductions, whose loops are never cut at such borders.
  std::set<Index> uncut_;
  /// The elements of the largest input or result.
  std::int64_t largest_ = 1 << 16;
  std::map<std::tuple<int, Size::Key, Tuple>, Index> loops_;
  /// For each loop variable, how often the body of its loop runs.
  OrderedTable<Index, double> executions_;
  std::vector<OpenCluster> open_;
  /// The newest kernel of each level and shape, which independent values join.
  std::map<std::pair<int, std::vector<std::int64_t>>, int> latest_;
  Fusion result_;
};

}  // namespace ingot::jit

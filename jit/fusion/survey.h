// Finds the addresses, the reductions and the boundaries of concats that a cluster meets at an
// index. The scheduler chooses loops from these, without having to lower the cluster first.
#pragma once

#include <vector>

#include "jit/fusion/fusion.h"
#include "jit/fusion/memory.h"

namespace ingot::jit {

/// Everything that is known of a program once it is fused.
struct Fused {
  const Graph& graph;
  const Target& target;
  Fusion& fusion;
  const Memory& memory;

  /// Whether a cluster's kernel reads the node from memory.
  [[nodiscard]] bool loads(const Cluster& cluster, NodeId id) const;
};

struct Survey {
  /// A place where a concat changes operand: between `index < value` and the rest.
  struct Boundary {
    Index index;
    Size value;
  };

  /// Of everything that it writes, and then of everything that it reads. An iota counts as a read.
  List<Index> addresses;
  std::vector<Boundary> boundaries;
  List<Use> reductions;
  /// What it reads from memory. Unlike the rest, these do not follow a domain's changes.
  List<Use> loads;
};

/// It stops at contractions, whose factors have loops of their own.
Survey survey(const Fused& fused, const Cluster& cluster, const Tuple& index);
/// The same for one node that the cluster needs, such as a factor.
Survey survey(const Fused& fused, const Cluster& cluster, const Use& use);

}  // namespace ingot::jit

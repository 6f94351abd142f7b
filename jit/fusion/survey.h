// What a kernel touches at an index, found without lowering it.
#pragma once

#include <vector>

#include "jit/fusion.h"
#include "jit/memory.h"

namespace ingot::jit {

/// Everything that is known of a program once it is fused.
struct Fused {
  const Graph& graph;
  const Target& target;
  Fusion& fusion;
  const Memory& memory;

  /// Whether a group's kernel reads the node from memory.
  [[nodiscard]] bool loads(const Group& group, NodeId id) const;
};

struct Survey {
  /// A place where a concat changes operand: between `index < value` and the rest.
  struct Boundary {
    Index index;
    std::int64_t value;
  };

  /// Of everything that it writes, and then of everything that it reads. An iota counts as a read.
  std::vector<Index> addresses;
  std::vector<Boundary> boundaries;
  std::vector<Use> reductions;
  /// What it reads from memory. Unlike the rest, these do not follow a domain's changes.
  std::vector<Use> loads;
};

Survey survey(const Fused& fused, const Group& group, const Tuple& index);

}  // namespace ingot::jit

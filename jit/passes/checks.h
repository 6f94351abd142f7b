// Makes sure that every index of a gather is checked, whether or not its element is used, so that
// an error never depends on how a program was fused. A check can ride along in the kernel that uses
// it only if that kernel is sure to visit every index. In `x[i][:2]` it is not, so the check is
// stored, which gives it a kernel of its own:
//
//   %2: int64[8] = checked(%1)   ->   %2: int64[8] = checked(%1), stored
//   %3: float32[8] = %0[%2]           %3: float32[8] = %0[%2]
//   %4: float32[2] = %3[i0]           %4: float32[2] = %3[i0]
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "jit/graph/graph.h"

namespace ingot::jit {

/// Marks the other checks to be stored, and all of them if the graph overwrites an input, which
/// must not happen before they have passed. The same goes for loops that may have to be stopped.
Graph complete_checks(Graph graph);

bool may_fault(const GraphNode& node);

/// What a kernel leaves in the fault buffer for a node. A routine adds its check's number, plus 1.
/// Tags are dense, because a GPU claims the buffer with a 32-bit atomic.
std::int64_t fault_tag(const Graph& graph, NodeId id);

/// What an index is out of range for: a text, which may go on with an extent and an operation.
struct FaultCause {
  std::string text;
  std::optional<Size> extent = {};
  Indexer indexer = {};

  /// With the extent's value in this run.
  [[nodiscard]] std::string describe(std::int64_t value) const;
};

/// By tag.
std::map<std::int64_t, FaultCause> fault_causes(const Graph& graph);

/// What can spoil one result.
struct Lineage {
  /// The slots of the inputs that it is computed from.
  std::vector<int> inputs;
  /// Whether it depends on the graph's own checks.
  bool is_checked = false;
  /// The input that it overwrites, or -1.
  int destination = -1;
};

/// A lineage for each result of a graph, as it was written and as it is planned. Nothing if the
/// checks must pass before the evaluation returns, because:
///   - it writes memory that others see;
///   - a factorisation might refuse the values that stand in for those out of range; or
///   - a result depends on just some of the checks, of which the fault buffer names only one.
std::optional<std::vector<Lineage>> trace_lineages(const Graph& written, const Graph& planned);

}  // namespace ingot::jit

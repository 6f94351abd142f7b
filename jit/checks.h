// Every index of a gather is checked, whether or not its element is used. A check can ride along in
// the kernel that uses it only if that kernel is sure to visit every index.
#pragma once

#include <map>
#include <string>

#include "jit/graph.h"

namespace ingot::jit {

/// Marks the other checks to be stored, and all of them if the graph overwrites an input, which
/// must not happen before they have passed.
void complete_checks(Graph& graph);

bool may_fault(const GraphNode& node);

/// What a kernel leaves in the fault buffer for a node. A routine adds its check's number, plus 1.
/// Tags are dense, because a GPU claims the buffer with a 32-bit atomic.
std::int64_t fault_tag(const Graph& graph, NodeId id);

/// For each tag, what its index is out of range for.
std::map<std::int64_t, std::string> describe_faults(const Graph& graph);

}  // namespace ingot::jit

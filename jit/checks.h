// Every index of a gather is checked, whether or not its element is used. A check can ride along in
// the kernel that uses it only if that kernel is sure to visit every index.
#pragma once

#include "jit/graph.h"

namespace ingot::jit {

/// Marks the other checks to be stored, and all of them if the graph overwrites an input, which
/// must not happen before they have passed.
void complete_checks(Graph& graph);

}  // namespace ingot::jit

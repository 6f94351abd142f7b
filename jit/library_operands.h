// A library reads memory. Where strides can describe an operand that is a view, the call reads what
// lies beneath the view, so a transpose or a slice is not copied.
#pragma once

#include "jit/graph.h"
#include "jit/target.h"

namespace ingot::jit {

/// Afterwards each library node has its `call`, and its operands are the nodes to read. Layouts
/// must not change again.
Graph place_library_operands(const Graph& graph, const Target& target);

}  // namespace ingot::jit

// A library reads its operands from memory, so each would have to be stored. But it can follow
// strides. Where those can describe an operand that is a view, the call reads what lies beneath the
// view, and a transpose or a slice is not copied:
//
//   %3 = %2[i1, i0]       ->   %4 = matmul(%0, %2)    reading %2 with strides (1, 64)
//   %4 = matmul(%0, %3)
//
// An operand whose strides the library cannot take gets a row-major copy.
#pragma once

#include "jit/graph/graph.h"
#include "jit/target/target.h"

namespace ingot::jit {

/// Afterwards each library node has its `call`, and its operands are the nodes to read. Layouts
/// must not change again.
Graph place_library_operands(const Graph& graph, const Target& target);

}  // namespace ingot::jit

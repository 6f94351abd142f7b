// Reduces elements in memory, in the order of "jit/graph/sum_order.h".
#pragma once

#include "backends/cpu/quick/elements.h"
#include "backends/cpu/quick/small_graph.h"
#include "backends/cpu/quick/workspace.h"

namespace ingot::cpu::quick {

/// Computes a `reduce` node from the elements of its operand. False if only a plan can tell the
/// answer: the sign of an extreme among zeros of both signs follows from the kernel.
bool reduce(ElementFunctions& functions, Workspace& workspace, const Record& node,
            const Record& operand, Elements elements, std::byte* out);

}  // namespace ingot::cpu::quick

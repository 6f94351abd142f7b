// Evaluates one node from the values of its operands.
#pragma once

#include <vector>

#include "backends/reference/tensor.h"

namespace ingot::reference {

/// Fills `out`, which has the node's type and shape.
void evaluate(const jit::GraphNode& node, const std::vector<Tensor>& operands,
              const runtime::Arguments& arguments, const Tensor& out);

}  // namespace ingot::reference

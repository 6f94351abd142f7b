// Evaluates one node from the values of its operands.
#pragma once

#include <vector>

#include "backends/reference/tensor.h"

namespace ingot::reference {

/// Fills `out`, which has the node's type and shape.
void evaluate(const jit::GraphNode& node, const std::vector<Tensor>& operands,
              const runtime::Arguments& arguments, const Tensor& out);

/// Puts the value of an assignment in its place, which must wait until every input has been read.
void write_back(const jit::GraphNode& assignment, const Tensor& value,
                const runtime::Arguments& arguments);

}  // namespace ingot::reference

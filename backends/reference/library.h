// Library nodes. Products, sorts and transforms follow their definitions, and so check the
// libraries.
#pragma once

#include <span>

#include "backends/reference/tensor.h"

namespace ingot::reference {

void run_library(const jit::GraphNode& node, std::span<const Tensor> operands, const Tensor& out);

}  // namespace ingot::reference

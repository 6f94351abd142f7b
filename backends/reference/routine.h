// Runs routines statement by statement, one element at a time.
#pragma once

#include <span>

#include "backends/reference/tensor.h"

namespace ingot::reference {

/// Evaluates a call or a sweep.
void run_routine(const jit::GraphNode& node, std::span<const Tensor> operands, const Tensor& out);

}  // namespace ingot::reference

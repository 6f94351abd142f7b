// Turning pending nodes into evaluated ones.
#pragma once

#include <span>

#include "runtime/node.h"

namespace ingot::runtime {

/// Evaluates the nodes, in one plan for each device. If it throws, what is left is still pending.
void evaluate(std::span<Node* const> roots);

/// The node's placement, after evaluating it if need be.
const Placement& evaluate(Node& root);

}  // namespace ingot::runtime

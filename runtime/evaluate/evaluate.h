// Turning pending nodes into evaluated ones.
#pragma once

#include <span>

#include "runtime/evaluate/loops.h"
#include "runtime/graph/node.h"

namespace ingot::runtime {

/// It hears of the nodes that are about to be evaluated or assigned, and may throw.
inline constinit std::atomic<void (*)(std::span<Node* const>)> reading_listener = nullptr;

/// Evaluates the nodes, in one plan for each device. If it throws, what is left is still pending.
void evaluate(std::span<Node* const> roots);

/// Evaluates each piece as one plan, and lets go of it before the next.
void evaluate(Pieces pieces);

/// The node's placement, after evaluating it if need be.
const Placement& evaluate(Node& root);

/// Evaluates just those nodes beneath the root that can fail, and waits for their checks.
void run_checks(Node& root);

struct Assignment {
  /// A view of a loan. It is not empty.
  NodeRef destination;
  /// Of the same device, type and shape, and not guarded. It is of no use afterwards, unless
  /// something else refers to it too.
  NodeRef value;
};

/// Writes each value, as it is now, to its destination, in one plan. There is at least one, all are
/// on one device, and no two destinations overlap.
void assign(std::span<const Assignment> assignments);

}  // namespace ingot::runtime

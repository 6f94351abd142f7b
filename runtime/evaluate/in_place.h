// Updating a dead buffer where it lies, so that changing one row of a large array costs one row.
#pragma once

#include "runtime/walk.h"

namespace ingot::runtime {

/// `walk` stores one pending scatter, its last node, and holds that node's graph. If nobody could
/// see the scatter's base being overwritten, and that is the faster way, this makes the tape do so
/// and returns where the result will then lie.
std::unique_ptr<Placement> redirect_in_place(Walk& walk);

}  // namespace ingot::runtime

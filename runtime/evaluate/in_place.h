// Updating a buffer where it lies, so that changing one row of a large array costs one row. If
// others may still read the old row, it is kept for them: see "runtime/device/undo.h".
#pragma once

#include "runtime/graph/walk.h"

namespace ingot::runtime {

/// `walk` stores one pending scatter, its last node, and holds that node's graph. If nobody would
/// see the scatter's base being overwritten, and that is the faster way, this makes the tape do so
/// and returns where the result will then lie.
std::unique_ptr<Placement> redirect_in_place(Walk& walk);

}  // namespace ingot::runtime

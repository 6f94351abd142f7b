// A view of an evaluated array is the same buffer under other strides, and needs no kernel.
#pragma once

#include <optional>

#include "runtime/node.h"

namespace ingot::runtime {

/// Where the elements of a view or a reshape of `source` lie, if `source` is evaluated and strides
/// can say so.
std::optional<Placement> view_placement(const Node& source, jit::NodeKind kind, jit::Extents shape,
                                        jit::Extents attributes);

}  // namespace ingot::runtime

// A view of an evaluated array is the same buffer under other strides, and needs no kernel.
#pragma once

#include <optional>

#include "runtime/graph/node.h"

namespace ingot::runtime {

/// Where the elements of a view of `source` lie, if `source` is evaluated and strides can say so.
/// With no attributes it is a reshape.
std::optional<Placement> view_placement(const Node& source, jit::Extents shape,
                                        const jit::Attributes& attributes);

}  // namespace ingot::runtime

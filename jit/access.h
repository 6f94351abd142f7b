// Which element of an operand a node reads. Fusion and lowering both follow these rules.
#pragma once

#include "jit/graph.h"
#include "jit/index.h"

namespace ingot::jit {

/// The index at which `node`, at `index`, reads its operand number `position`.
Tuple operand_index(IndexAlgebra& algebra, const Graph& graph, const GraphNode& node, int position,
                    const Tuple& index);

/// The sum of each index times its stride.
Index address_of(IndexAlgebra& algebra, const Tuple& index, Extents strides);

/// The index that lies at a flat, row-major position.
Tuple unflatten(IndexAlgebra& algebra, Index position, Extents shape);

}  // namespace ingot::jit

// Which elements of its operands a node reads. Fusion, scheduling and lowering all follow these
// rules.
#pragma once

#include <functional>
#include <vector>

#include "jit/graph/graph.h"
#include "jit/kernel/index.h"

namespace ingot::jit {

/// The index at which `node`, at `index`, reads its operand number `position`. A scatter's `index`
/// is its value's. `inner` is the position along each axis of a reduction, or the value of each
/// index operand of a gather or a scatter.
Tuple operand_index(IndexAlgebra& algebra, const Graph& graph, const GraphNode& node, int position,
                    const Tuple& index, const Tuple& inner = {});

/// An operand of a concat that an index can fall in.
struct Arm {
  int position;
  Size end;      ///< Where it ends along the axis.
  double share;  ///< How much of the index's range it covers.
};

List<Arm> arms_at(const IndexAlgebra& algebra, const Graph& graph, const GraphNode& concat,
                  const Tuple& index);

struct OperandUse {
  NodeId node;
  Tuple index;
  double share = 1;
};

/// Supplies the variable for an `inner` position, of this extent. It is a loop that runs for each
/// value of `outer`, or else a value that is loaded at `outer`.
using InnerVariable = std::function<Index(Size extent, const Tuple& outer, bool is_loop)>;

/// Every operand that a node needs at an index, for passes that look ahead of lowering. For a
/// scatter, the first is where it writes.
List<OperandUse> operand_uses(IndexAlgebra& algebra, const Graph& graph, const GraphNode& node,
                              const Tuple& index, const InnerVariable& variable);

/// The sum of each index times its stride.
Index address_of(IndexAlgebra& algebra, const Tuple& index, const Sizes& strides);

/// The index that lies at a flat, row-major position.
Tuple unflatten(IndexAlgebra& algebra, Index position, const Sizes& shape);

}  // namespace ingot::jit

// Makes the contractions of the pass "products". A contraction is a matrix product that a kernel
// computes in tiles ("jit/fusion/tiling.h"), whether the program named it or wrote it out:
//
//   %2: float32[64, 32, 80] = multiply(%0, %1)    ->    %2: float32[1, 64, 32] = reshape(%0)
//   %3: float32[64, 1, 80] = reduce<add, 1>(%2)         %3: float32[1, 32, 80] = reshape(%1)
//                                                       %4: float32[1, 64, 80] = contract(%2, %3)
//
// One with few elements and many terms is divided into parts, so that there are tiles for every
// core. Of a matrix times its own transpose, half is computed and the rest is its mirror image.
#pragma once

#include <optional>

#include "jit/graph/rewriter.h"
#include "jit/target/target.h"

namespace ingot::jit {

/// With an extent this small, each element is used too seldom for packing to pay.
inline constexpr std::int64_t thin_product = 3;

struct ProductSize {
  Size rows;
  Size columns;
  Size terms;

  /// Whether it is not thin, and takes at least so many multiplications.
  [[nodiscard]] bool has_work(std::int64_t least) const;
  [[nodiscard]] bool suits_tiles(DType type, const Target& target) const;
};

/// The type that a node's elements were converted from, or else their own.
DType original_type(const Graph& graph, NodeId id);

/// `a @ b`, of matrices that have the same batch and suit tiles.
NodeId contract(Rewriter& graph, NodeId a, NodeId b, const Target& target);

/// Nothing unless the node is a large sum of a product, each of whose factors is broadcast along
/// the other.
std::optional<NodeId> contract_written_sum(Rewriter& graph, const GraphNode& sum,
                                           const Target& target);

}  // namespace ingot::jit

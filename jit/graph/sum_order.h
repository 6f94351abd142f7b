// The order in which floats are added up or multiplied. Rounding makes it matter, so it follows
// from the extents, the axes, the order in memory, the type and the target, and from nothing else.
// A sum then has the same bits however it was fused, and whichever plan ran it.
//
// Where the reduced elements lie next to each other, element k goes to total `k % width`, and the
// totals are then added in halves. That is what the lanes of a vector do. With a width of 4:
//
//   ((x0 + x4 + ...) + (x2 + x6 + ...)) + ((x1 + x5 + ...) + (x3 + x7 + ...))
//
// On a GPU a total takes a run of elements at a time, which a work-item can load as one vector.
// Other sums take their elements one after another, which leaves the lanes to the outputs. A kernel
// whose lanes are not free still keeps to the order, with plain loops. Long sums go in blocks
// besides: see `sum_block` and "jit/passes/split.h".
#pragma once

#include <optional>

#include "jit/graph/graph.h"
#include "jit/graph/layout.h"
#include "jit/support/types.h"
#include "jit/target/target.h"

namespace ingot::jit {

/// The width on a lone work-item. It keeps its totals in memory, and takes many to repay a pass.
inline constexpr int lone_totals = 128;

struct SumOrder {
  /// For a scan, the lanes that are taken as one tree. With 1, the order is a plain loop's.
  int width = 1;
  /// The consecutive elements that go to one total, or in a scan to one lane.
  int run = 1;
  /// How many of the innermost reduced axes count as one. Each of the others has a loop, and a
  /// total, of its own.
  int joined_axes = 1;
};

/// Whether a node is a reduction or a scan whose order changes its result.
constexpr bool depends_on_order(NodeKind kind, Op op, DType type) {
  return (kind == NodeKind::reduce || kind == NodeKind::scan) &&
         (op == Op::add || op == Op::multiply) && kind_of(type) >= Kind::floating;
}

/// Nothing if the order does not matter.
std::optional<SumOrder> sum_order(const Graph& graph, const Layouts& layouts, const GraphNode& node,
                                  const Target& target);

/// The same on a processor, for a row-major operand of this shape that is reduced to `result`.
SumOrder row_major_sum_order(Extents shape, Extents result, const Target& target);

/// The work-items of a GPU that reduce or scan each of so many rows. Few lanes on a row spend
/// little on exchanging their totals, so a row gets more only if there are too few rows to fill the
/// GPU.
int lanes_for_rows(const Target& target, Size rows, Size length, bool scans);

/// How many of the last of these extents it takes to fill the lanes well.
int axes_in_row(std::span<const Size> extents);

/// The elements in each block of a loop that takes `width` at a step, or 0 if it has no blocks.
/// Each has a fresh total, so that the error of a sum grows with the square root of its length.
template <class Number>
std::int64_t sum_block(Number extent, int width) {
  constexpr std::int64_t most_steps = 256;
  if (extent <= most_steps * width) return 0;
  std::int64_t block = std::int64_t{64} * width;
  while (extent > block * (block / width)) block *= 2;
  return block;
}

/// The lanes that share the elements of each segment. With 1, its elements are taken in order. On a
/// GPU a few lanes take even a short segment, so that a warp reads neighbouring elements.
int segment_lanes(const Graph& graph, const GraphNode& node, const Target& target);

}  // namespace ingot::jit

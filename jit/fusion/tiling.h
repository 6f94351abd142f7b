// How a cluster with contractions sees its elements: as a batch of matrices, which groups take a
// tile at a time. A group multiplies the factors of each contraction into scratch, and then
// computes its elements from there. So what uses a product fuses with it, and so does what makes
// its factors.
//
//   %4: float32[8, 100, 64] = reshape(contract(%1, %3))      batch 1, rows 800, columns 64
//   %6: float32[8, 100, 64] = add(%4, %5)                    index (row / 100, row % 100, column)
//
// A left factor with reductions along its rows is computed for whole rows at once. It may then hold
// a contraction of its own, of which a group needs the same rows. That is all that attention is:
// neither its scores nor their softmax are stored.
#pragma once

#include <optional>
#include <vector>

#include "jit/graph/layout.h"
#include "jit/kernel/index.h"

namespace ingot::jit {

/// An operand of a contraction, at an index in terms of the batch and of two variables.
struct Factor {
  NodeId node = -1;
  Tuple index = {};
  /// The row of a left factor, or the column of a right one.
  Index side = {};
  Index term = {};
};

struct TiledProduct {
  NodeId node;
  /// If the cluster's rows are the node's columns, these are its operands in the other order.
  Factor left = {};
  Factor right = {};
  Size terms = 0;
  /// Whether the left factor is computed for all its terms at once.
  bool packs_whole_rows = false;
  /// If it is not 0, the product lies beneath such a factor, and a group computes so many columns.
  Size inner_columns = 0;
  /// If the contraction is in parts, the one that a group computes.
  Index part = {};
};

struct Tiling {
  Size batches = 1;
  Size rows = 1;
  Size columns = 1;
  /// A variable for each of those.
  Index batch = {};
  Index row = {};
  Index column = {};
  /// In the reverse of the order in which they run.
  std::vector<TiledProduct> products = {};

  [[nodiscard]] bool has_whole_rows() const {
    return !products.empty() && products[0].packs_whole_rows;
  }
};

/// The most columns in a tile on a processor.
inline constexpr std::int64_t widest_tile = 256;

/// Sorts a cluster's loops into a batch, rows and columns, by the axis of a contraction that each
/// moves along when it is read at `wanted`. It fails if there is no such axis, or more than one.
/// The columns get the fastest loop in memory. `renaming` receives what the cluster's variables
/// become.
std::optional<Tiling> find_tiling(IndexAlgebra& algebra, const Sizes& shape, const AxisOrder& order,
                                  const Tuple& variables, Tuple wanted,
                                  IndexAlgebra::Substitution& renaming);

/// Whether a contraction at this index has the tiling's rows as its own (0) or as its columns (1).
/// Nothing if a tile would need more of it than a block of rows and columns.
std::optional<int> left_operand(const IndexAlgebra& algebra, const Tiling& tiling,
                                const Tuple& index);

/// Whether the indices cover whole rows of a contraction, one for each of the tiling's rows.
bool are_whole_rows(const IndexAlgebra& algebra, const Tiling& tiling,
                    std::span<const Tuple> indices);

/// The smallest number by which an index divides the variable, or 0. Steps of the variable that
/// stay within a run of that length need no division.
Size run_length(const IndexAlgebra& algebra, std::span<const Index> indices, Index variable);

}  // namespace ingot::jit

// Lowers a cluster that has contractions. A group takes one tile of its elements:
//
//   for each block of terms:
//     for each row and term:     left[row, term] = the left factor there
//     for each term and column:  right[term, column] = the right factor there
//     totals += left * right
//   for each row and column:     store the element, which reads totals[row, column]
//
// The factors and the elements come from the usual lowering, so any view, cast or elementwise node
// fuses on either side. A factor that already lies in memory as a matrix is not copied, if the
// target can multiply it where it is.
#pragma once

#include <functional>
#include <map>

#include "jit/kernel/block_product.h"
#include "jit/lower/buffers.h"
#include "jit/schedule/tiles.h"

namespace ingot::jit {

class TileLowering {
 public:
  /// The rest of the lowering.
  struct Elements {
    std::function<Value(NodeId, const Tuple&)> compute;
    std::function<void(RegionId, const Tuple&)> store;
  };

  TileLowering(const Fused& fused, const Cluster& cluster, const Schedule& schedule,
               Builder& builder, Addressing& addressing, Buffers& buffers, Reductions& reductions,
               Elements elements);

  void run();
  /// A contraction's element, for the row and the column that are being visited.
  Value total(NodeId id, const Tuple& index);

 private:
  /// The part of a variable's range that a loop covers. It has about `length` steps, and never
  /// more than `most`.
  struct Span {
    Index variable;
    Bounds bounds;
    std::int64_t length;
    std::int64_t most;
  };
  /// Calls `visit` in the innermost loop, with an index for each variable.
  using Visit = std::function<void(RegionId, IndexAlgebra::Substitution&)>;

  Span block_of(Index variable, Value number, std::int64_t length, Size extent);
  void walk(RegionId parent, const Span& outer, const Span& inner, Size run, const Visit& visit);
  [[nodiscard]] std::pair<double, Size> cost_along(const Span& span,
                                                   std::span<const Index> addresses) const;
  int scratch(char use, DType type, std::int64_t size);
  [[nodiscard]] std::int64_t pitch_for(std::int64_t length) const;

  std::optional<std::pair<int, Index>> site_of(const Factor& factor);
  Value origin_of(const Factor& factor, Index address);
  bool finds_panels(const Factor& factor, const Span& columns, const Span& terms,
                    BlockProduct& step);
  std::optional<Matrix> in_memory(const Factor& factor, const Span& side, const Span& terms,
                                  bool is_left);
  Value element_of(const Factor& factor, DType type, IndexAlgebra::Substitution& at);
  Matrix pack(RegionId region, const Factor& factor, DType type, const Span& side,
              const Span& terms, bool is_left);
  Matrix pack_whole_rows(const TiledProduct& product);
  void multiply(RegionId parent, const TiledProduct& product, const Span& columns,
                const Matrix& out);
  void compute(const TiledProduct& product);

  const Fused& fused_;
  IndexAlgebra& algebra_;
  const Cluster& cluster_;
  const Tiling& tiling_;
  const Tiles& tiles_;
  int lanes_;
  Builder& builder_;
  Addressing& addressing_;
  Buffers& buffers_;
  Reductions& reductions_;
  Elements elements_;

  /// The region of the groups that have work to do.
  RegionId region_ = Builder::root;
  Span rows_ = {};
  Span columns_ = {};
  /// Where the innermost walk is, from the start of each of its spans.
  Value outer_offset_;
  Value inner_offset_;
  /// In a product of pairs of terms, the variable that counts them.
  Index pairs_ = {};
  std::map<NodeId, Matrix> totals_;
  std::map<std::pair<char, DType>, int> scratch_;
};

}  // namespace ingot::jit

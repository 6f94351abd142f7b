// How a cluster takes in contractions. See "jit/fusion/tiling.h".
#include <algorithm>
#include <utility>

#include "jit/fusion/fuser.h"
#include "jit/graph/access.h"
#include "jit/support/types.h"

namespace ingot::jit {
namespace {

/// A left factor is computed in whole rows from this size, if they are no longer than this.
constexpr std::int64_t least_unstored_bytes = 1 << 20;
constexpr std::int64_t longest_whole_row = 1 << 20;
constexpr std::int64_t least_ordered_terms = 128;

}  // namespace

bool Fuser::is_of_row(const Tiling& tiling, const Tuple& index) const {
  const auto depends_on = [&](Index variable) {
    return std::ranges::any_of(
        index, [&](Index axis) { return result_.algebra.depends_on(axis, variable); });
  };
  return depends_on(tiling.row) && !depends_on(tiling.column);
}

bool Fuser::hinders_tiles(NodeId id, const Tiling& tiling, const Tuple& index,
                          bool oversize) const {
  const GraphNode& node = graph_[id];
  if (is_long_reduction(node)) return !tiling.has_whole_rows() || !is_of_row(tiling, index);
  return node.kind == NodeKind::concat && !oversize && target_.is_simd() &&
         node.axis() == result_.layouts[id].back() &&
         arms_at(result_.algebra, graph_, node, index).size() > 1;
}

bool Fuser::is_read_again(const GraphNode& node, const OrderedTable<Tuple, double>& indices) const {
  double total = 0;
  for (const auto& [index, share] : indices) total += evaluations(index) * share;
  return total > 1.5 * node.size().estimate();
}

bool Fuser::is_scrambled(NodeId id, const Tiling& tiling, const Tuple& index) const {
  return graph_[graph_[id].operands[0]].shape.back().value() >= least_ordered_terms &&
         std::ranges::any_of(std::span(index).last(2), [&](Index axis) {
           return !result_.algebra.is_linear_in(axis, tiling.row) ||
                  !result_.algebra.is_linear_in(axis, tiling.column);
         });
}

bool Fuser::packs_whole_rows(const GraphNode& node, const Tiling& tiling, int left) const {
  const GraphNode& factor = graph_[node.operands[left]];
  return target_.block_products && tiling.products.empty() && left == 0 && is_float(node.type) &&
         node.as<ContractionAttributes>().part_terms == 0 && !result_.reasons[node.operands[0]] &&
         passes_before_[node.operands[0]] > 0 && factor.bytes().value() >= least_unstored_bytes &&
         tiling.columns <= widest_tile && factor.shape.back() <= longest_whole_row;
}

void Fuser::rename(int number, IndexAlgebra::Substitution& renaming) {
  const auto renamed = [&](Tuple index) {
    for (Index& axis : index) axis = result_.algebra.substitute(axis, renaming);
    return index;
  };
  Cluster& cluster = open_[number].cluster;
  cluster.index = renamed(cluster.index);
  for (Use& use : cluster.reads) use.index = renamed(use.index);
  for (Needs& needs : needs_) {
    const auto found = needs.find(number);
    if (found == needs.end()) continue;
    for (const auto& [index, share] : std::exchange(found->second, {}))
      found->second[renamed(index)] = share;
  }
}

bool Fuser::start_tiling(NodeId id, int number, const Tuple& wanted) {
  OpenCluster& open = open_[number];
  IndexAlgebra& algebra = result_.algebra;
  IndexAlgebra::Substitution renaming;
  const std::optional<Tiling> tiling = find_tiling(algebra, open.cluster.shape, open.cluster.order,
                                                   open.cluster.index, wanted, renaming);
  if (!tiling) return false;
  const auto renamed = [&](Tuple index) {
    for (Index& axis : index) axis = algebra.substitute(axis, renaming);
    return index;
  };
  const std::optional<int> left = left_operand(algebra, *tiling, renamed(wanted));
  const auto may_stay = [&](const Tuple& index) {
    return packs_whole_rows(graph_[id], *tiling, *left) && is_of_row(*tiling, renamed(index));
  };
  if (!left || is_scrambled(id, *tiling, renamed(wanted)) ||
      !std::ranges::all_of(open.long_reductions, may_stay))
    return false;
  open.cluster.tiling = tiling;
  const double batches = tiling->batches.estimate();
  executions_[tiling->column] = batches * tiling->rows.estimate() * tiling->columns.estimate();
  executions_[tiling->row] = batches * tiling->rows.estimate() * tiles_along(tiling->columns);
  executions_[tiling->batch] = batches * tiles_along(tiling->rows) * tiles_along(tiling->columns);
  rename(number, renaming);
  return true;
}

double Fuser::tiles_along(Size extent) const {
  return static_cast<double>(
      ceil_divide(extent.value(), target_.block_products ? widest_tile : widest_tile / 4));
}

bool Fuser::joins_tiles(NodeId id) {
  if (needs_[id].size() != 1) return false;
  const GraphNode& node = graph_[id];
  const int number = needs_[id].begin()->first;
  const OpenCluster& open = open_[number];
  std::vector<Tuple> indices;
  for (const auto& [index, share] : needs_[id].begin()->second) indices.push_back(index);
  if (indices.empty() || own_launch(graph_[open.cluster.stored[0]]) ||
      open.cluster.code + contraction_code > open.most_code ||
      open.parameters + reserved_parameters > target_.most_parameters)
    return false;
  const std::optional<Tiling>& tiling = open.cluster.tiling;
  const bool is_elementwise =
      indices.size() == 1 && element_count(open.cluster.shape).value() <= node.size().value();
  if (!tiling) return is_elementwise && start_tiling(id, number, indices[0]);
  if (!target_.block_products ||
      graph_[tiling->products[0].node].as<ContractionAttributes>().is_symmetric)
    return false;
  if (is_elementwise && left_operand(result_.algebra, *tiling, indices[0])) return true;
  return tiling->has_whole_rows() && are_whole_rows(result_.algebra, *tiling, indices) &&
         node.shape.back() <= tiling->products[0].terms &&
         (tiling->batches * tiling->rows * node.shape.back()).value() <= node.size().value();
}

void Fuser::tile(NodeId id, int number) {
  const GraphNode& node = graph_[id];
  IndexAlgebra& algebra = result_.algebra;
  const auto& indices = needs_[id].at(number);
  const Tuple wanted = indices.begin()->first;
  const int part_terms = node.as<ContractionAttributes>().part_terms;
  const Tuple index(wanted.begin() + (part_terms != 0), wanted.end());
  Tiling& tiling = *open_[number].cluster.tiling;
  const std::optional<int> own =
      indices.size() == 1 ? left_operand(algebra, tiling, index) : std::nullopt;
  const int left = own.value_or(0);
  TiledProduct product = {.node = id,
                          .terms = graph_[node.operands[0]].shape.back(),
                          .packs_whole_rows = packs_whole_rows(node, tiling, left),
                          .inner_columns = own ? Size(0) : node.shape.back(),
                          .part = wanted[0]};
  const Size columns = own ? tiling.columns : product.inner_columns;
  for (const bool is_left : {true, false}) {
    const int position = is_left ? left : 1 - left;
    const Size extent = is_left ? tiling.rows : columns;
    Factor& factor = is_left ? product.left : product.right;
    factor = {node.operands[position], index,
              is_left && product.packs_whole_rows ? tiling.row : algebra.variable(extent),
              algebra.variable(product.terms)};
    IndexAlgebra::Substitution moved = {{is_left ? tiling.row : tiling.column, factor.side}};
    Index& along = factor.index.end()[position - 2];
    along = own || is_left ? algebra.substitute(along, moved) : factor.side;
    factor.index.end()[-1 - position] = factor.term;
    const double sides = tiling.batches.estimate() * extent.estimate() *
                         tiles_along(is_left ? columns : tiling.rows);
    executions_[factor.side] = sides;
    executions_[factor.term] = sides * (part_terms != 0 ? part_terms : product.terms.estimate());
    need(factor.node, number, factor.index, 1);
  }
  tiling.products.push_back(std::move(product));
  open_[number].cluster.code += contraction_code;
  open_[number].parameters += reserved_parameters / 2;
  note_traffic(open_[number].cluster, node.type);
}

}  // namespace ingot::jit

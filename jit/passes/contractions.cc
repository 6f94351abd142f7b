#include "jit/passes/contractions.h"

#include <algorithm>
#include <array>
#include <climits>
#include <set>

#include "jit/support/types.h"

namespace ingot::jit {
namespace {

/// Below this many multiplications in each matrix, tiles cost more than they save. A GPU's are
/// larger, and would be mostly empty.
constexpr std::int64_t least_tiled_work = std::int64_t{12} * 12 * 12;
constexpr std::int64_t least_shared_work = std::int64_t{32} * 32 * 32;
constexpr std::int64_t least_tile_scratch = 20 << 10;
/// A sum that is written out fuses with more than a contraction does, so it has more to lose.
constexpr std::int64_t least_written_work = std::int64_t{64} * 64 * 64;
constexpr std::int64_t least_written_extent = 16;
/// With fewer rows or terms, the mirror image costs more than it saves.
constexpr std::int64_t least_halved_rows = 144;
constexpr std::int64_t least_halved_terms = 512;
constexpr int part_terms = 2048;
/// The elements of the smallest tile that is worth a group.
constexpr std::int64_t least_tile = std::int64_t{64} * 64;

NodeId without_conjugates(const Graph& graph, NodeId real) {
  while (graph[real].kind == NodeKind::map && graph[real].op == Op::conj)
    real = graph[real].operands[0];
  return real;
}

/// Whether the right operand is the left one with its last two axes exchanged. They are real.
bool is_own_transpose(const Graph& graph, NodeId a, NodeId b) {
  a = without_conjugates(graph, a);
  b = without_conjugates(graph, b);
  const auto is_turned = [](const Sizes& left, Sizes right) {
    std::swap(right.end()[-1], right.end()[-2]);
    return same(left, right);
  };
  if (!is_turned(graph[a].shape, graph[b].shape)) return false;
  if (graph[a].is_input() && graph[b].is_input()) {
    const auto& [left, right] = std::tie(graph[a].memory(), graph[b].memory());
    return left.slot == right.slot && same(left.offset, right.offset) &&
           is_turned(Sizes(left.strides.begin(), left.strides.end()),
                     Sizes(right.strides.begin(), right.strides.end()));
  }
  const auto turns = [&](const GraphNode& node, NodeId source) {
    if (node.kind != NodeKind::view || without_conjugates(graph, node.operands[0]) != source)
      return false;
    Shape axes = ViewOf<Size>::whole(node.rank()).axes;
    std::swap(axes.end()[-1], axes.end()[-2]);
    return node.view().axes == axes &&
           std::ranges::all_of(node.view().steps, [](Size step) { return step.is(1); });
  };
  return turns(graph[a], b) || turns(graph[b], a);
}

/// Whether a node is worked out from the elements of a product, as the weights of attention are.
/// Parts would keep those from being computed in whole rows.
bool comes_from_product(const Graph& graph, NodeId root) {
  std::set<NodeId> waiting = {root};
  while (!waiting.empty()) {
    const GraphNode& node = graph[waiting.extract(std::prev(waiting.end())).value()];
    if (node.kind == NodeKind::contraction) return true;
    if (node.kind != NodeKind::map && node.kind != NodeKind::reshape) continue;
    for (const NodeId operand : node.operands) {
      if (graph[operand].size() == node.size()) waiting.insert(operand);
    }
  }
  return false;
}

class Contractor {
 public:
  Contractor(Rewriter& graph, const Target& target, bool rounds_products)
      : graph_(graph), target_(target), attributes_{.rounds_products = rounds_products} {}

  /// Narrow integers are multiplied as int32, which gives the same low bits.
  NodeId run(NodeId a, NodeId b) {
    const DType type = graph_[a].type;
    const Size terms = graph_[a].shape.back();
    if (is_float(type)) {
      const bool halves = target_.block_products && is_own_transpose(graph_.graph(), a, b) &&
                          graph_[b].shape.back() >= least_halved_rows &&
                          terms >= least_halved_terms;
      return halves ? mirrored(a, b) : in_parts(a, b);
    }
    const auto is_short = [&](NodeId id) {
      const DType original = original_type(graph_.graph(), id);
      return original == int16 || (is_integer(original) && bytes_of(original) == 1);
    };
    attributes_.in_pairs = target_.block_products &&
                           (bytes_of(type) <= 2 || (is_short(a) && is_short(b))) && terms % 2 == 0;
    const NodeId left = graph_.convert(a, int32);
    return graph_.convert(in_parts(left, graph_.convert(b, int32)), type);
  }

 private:
  [[nodiscard]] GraphNode contraction(NodeId a, NodeId b) const {
    Sizes shape = graph_[a].shape;
    shape.back() = graph_[b].shape.back();
    return {NodeKind::contraction, Op::add, graph_[a].type, {a, b}, shape, attributes_};
  }

  NodeId mirrored(NodeId a, NodeId b) {
    GraphNode node = contraction(a, b);
    node.as<ContractionAttributes>().is_symmetric = true;
    node.must_store = Reason::mirrored;
    const Sizes shape = node.shape;
    const NodeId upper = graph_.add(std::move(node));
    std::vector<Rewriter::Axis> turned = graph_.axes_of(upper);
    std::swap(turned.end()[-1], turned.end()[-2]);
    const NodeId column =
        graph_.add({.kind = NodeKind::iota, .type = int32, .shape = {shape.back()}});
    const NodeId row = graph_.view(column, {{0, shape.back()}, {0, 1, 0}});
    const NodeId is_upper = graph_.add({.op = Op::less_equal,
                                        .type = bool_,
                                        .operands = {row, column},
                                        .shape = {shape.back(), shape.back()}});
    const NodeId lower = graph_.view(upper, turned);
    return graph_.add({.op = Op::select,
                       .type = graph_[upper].type,
                       .operands = {is_upper, upper, lower},
                       .shape = shape});
  }

  NodeId in_parts(NodeId a, NodeId b) {
    GraphNode node = contraction(a, b);
    const Size terms = graph_[a].shape.back();
    if (terms < 4 * part_terms || node.size() >= target_.parallelism * least_tile ||
        node.rank() == max_rank ||
        (target_.block_products && comes_from_product(graph_.graph(), a)))
      return graph_.add(std::move(node));
    node.as<ContractionAttributes>().part_terms = part_terms;
    node.shape.insert(node.shape.begin(), ceil_divide(terms, part_terms));
    node.must_store = Reason::partial;
    return graph_.total(graph_.add(std::move(node)), 0);
  }

  Rewriter& graph_;
  const Target& target_;
  ContractionAttributes attributes_;
};

/// Whether a node's elements may differ along an axis, which counts from the end.
bool varies(const GraphNode& node, int axis) {
  if (-axis > node.rank() || node.shape.end()[axis] == 1) return false;
  if (node.is_input()) return node.memory().strides[node.rank() + axis] != 0;
  return node.kind != NodeKind::view || node.view().steps[node.rank() + axis] != 0;
}

}  // namespace

bool ProductSize::has_work(std::int64_t least) const {
  const auto suits = [](Size extent) {
    return extent > thin_product && extent <= INT_MAX - int8_tile;
  };
  return suits(rows) && suits(columns) && suits(terms) &&
         rows * columns >= ceil_divide(least, terms);
}

bool ProductSize::suits_tiles(DType type, const Target& target) const {
  if (!is_float(type) && (!is_integer(type) || bytes_of(type) > 4)) return false;
  if (target.block_products) return has_work(least_tiled_work);
  return target.scratch_bytes >= least_tile_scratch && has_work(least_shared_work);
}

DType original_type(const Graph& graph, NodeId id) {
  while (graph[id].only_moves()) id = graph[id].operands[0];
  return graph[graph[id].is_conversion() ? graph[id].operands[0] : id].type;
}

NodeId contract(Rewriter& graph, NodeId a, NodeId b, const Target& target) {
  return Contractor(graph, target, false).run(a, b);
}

std::optional<NodeId> contract_written_sum(Rewriter& graph, const GraphNode& sum,
                                           const Target& target) {
  if (sum.kind != NodeKind::reduce || sum.op != Op::add || is_half(sum.type)) return std::nullopt;
  const GraphNode product = graph[sum.operands[0]];
  if (product.kind != NodeKind::map || product.op != Op::multiply || product.type != sum.type)
    return std::nullopt;

  enum Role : std::uint8_t { batch, row, column, term };
  std::array<std::vector<Rewriter::Axis>, 4> axes;
  std::array<Size, 4> extents = {1, 1, 1, 1};
  std::array factors = {product.operands[0], product.operands[1]};
  for (int axis = 0; axis < product.rank(); ++axis) {
    const auto moves = [&](NodeId id) { return varies(graph[id], axis - product.rank()); };
    Role role = std::ranges::count(sum.reduced_axes(), axis) > 0 ? term : batch;
    if (role == batch && moves(factors[0]) != moves(factors[1])) {
      if (axes[row].empty() && moves(factors[1])) std::swap(factors[0], factors[1]);
      role = moves(factors[0]) ? row : column;
    }
    axes[role].push_back({axis, product.shape[axis]});
    extents[role] = extents[role] * product.shape[axis];
  }
  const ProductSize size = {extents[row], extents[column], extents[term]};
  if (axes[column].empty() || !size.has_work(least_written_work) ||
      size.rows < least_written_extent || size.columns < least_written_extent ||
      size.terms < least_written_extent || !size.suits_tiles(sum.type, target))
    return std::nullopt;

  const auto joined = [&](Role first, Role second) {
    std::vector<Rewriter::Axis> all = axes[batch];
    for (const Role role : {first, second})
      all.insert(all.end(), axes[role].begin(), axes[role].end());
    return all;
  };
  const auto matrices = [&](NodeId factor, Role first, Role second) {
    return graph.reshape(graph.view(graph.broadcast(factor, product.shape), joined(first, second)),
                         {extents[batch], extents[first], extents[second]});
  };
  const NodeId left = matrices(factors[0], row, term);
  const NodeId totals =
      Contractor(graph, target, true).run(left, matrices(factors[1], term, column));
  Sizes shape;
  std::vector<Rewriter::Axis> back(product.rank(), {0, 1, 0});
  for (const Rewriter::Axis& axis : joined(row, column)) {
    back[axis.source] = {static_cast<int>(shape.size()), axis.extent};
    shape.push_back(axis.extent);
  }
  return graph.view(graph.reshape(totals, shape), back);
}

}  // namespace ingot::jit

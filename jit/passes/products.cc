#include "jit/passes/products.h"

#include <algorithm>

#include "jit/graph/rewriter.h"
#include "jit/passes/contractions.h"
#include "jit/support/types.h"

namespace ingot::jit {
namespace {

/// Below this many multiplications in each matrix, a call costs more than it saves.
constexpr std::int64_t least_library_work = std::int64_t{24} * 24 * 24;
/// Tensor cores may saturate where Ingot wraps. Fewer products of int8 than this cannot overflow.
constexpr std::int64_t overflowing_terms = 1 << 17;

/// The narrow type in which the library can read both operands, if there is one.
std::optional<DType> narrow_type(const Graph& graph, const GraphNode& product,
                                 const Target& target) {
  DType type = original_type(graph, product.operands[0]);
  if (is_integer(product.type) && bytes_of(product.type) == 1) {
    type = int8;  // The low 8 bits of a product do not depend on signs.
  } else if (type != original_type(graph, product.operands[1])) {
    return std::nullopt;
  }
  const bool keeps_meaning =
      type == int8
          ? is_integer(product.type) && graph[product.operands[0]].shape.back() < overflowing_terms
          : product.type == float32;
  if (keeps_meaning && std::ranges::count(target.narrow_factors, type) > 0) return type;
  return std::nullopt;
}

/// For each node, the type that it is converted to before any use but a reshape, or else its own.
std::vector<DType> types_at_use(const Graph& graph) {
  std::vector<std::optional<DType>> wanted(graph.size());
  for (const NodeId id : graph.results) wanted[id] = graph[id].type;
  std::vector<DType> types(graph.size());
  for (NodeId id = graph.size(); id-- > 0;) {
    const GraphNode& node = graph[id];
    types[id] = wanted[id].value_or(node.type);
    for (const NodeId operand : node.operands) {
      const DType own = graph[operand].type;
      const DType type = node.is_conversion()             ? node.type
                         : node.kind == NodeKind::reshape ? types[id]
                                                          : own;
      wanted[operand] = wanted[operand].value_or(type) == type ? type : own;
    }
  }
  return types;
}

/// The same elements in a type that holds them, or their low bits, by the same views.
NodeId narrowed(Rewriter& graph, NodeId id, DType type) {
  GraphNode node = graph[id];
  if (node.type == type) return id;
  if (node.is_conversion() && graph[node.operands[0]].type == type) return node.operands[0];
  if (!node.only_moves()) return graph.convert(id, type);
  node.type = type;
  node.operands = {narrowed(graph, node.operands[0], type)};
  return graph.add(std::move(node));
}

/// Adds zeros up to whole tiles along an axis that counts from the end.
NodeId padded(Rewriter& graph, NodeId id, int axis) {
  Sizes shape = graph[id].shape;
  Size& extent = shape.end()[axis];
  if (extent % int8_tile == 0) return id;
  extent = int8_tile - extent % int8_tile;
  const NodeId zeros = graph.identity(Op::add, int8, shape);
  return graph.concat({id, zeros}, graph[id].rank() + axis);
}

/// Of a product whose operands are now int8.
NodeId multiply_in_tiles(Rewriter& graph, const GraphNode& product) {
  std::vector<Rewriter::Axis> axes = graph.axes_of(product.operands[1]);
  std::swap(axes.end()[-1], axes.end()[-2]);
  const NodeId left = padded(graph, product.operands[0], -1);
  const NodeId right = padded(graph, padded(graph, graph.view(product.operands[1], axes), -1), -2);

  GraphNode call = product;
  call.type = int32;
  call.operands = {left, right};
  call.shape.back() = graph[right].shape.end()[-2];
  call.as<LibraryAttributes>().option = true;
  NodeId sums = graph.add(std::move(call));
  if (graph[sums].shape != product.shape)
    sums = graph.slice(sums, product.rank() - 1, 0, product.shape.back());
  return graph.convert(sums, product.type);
}

/// Whether an operand is overlapping windows of a much smaller array, as a convolution's is.
bool is_windows(const Graph& graph, NodeId id) {
  const Size matrix = graph[id].shape.end()[-2] * graph[id].shape.back();
  while (graph[id].only_moves()) id = graph[id].operands[0];
  return matrix > 2 * graph[id].size();
}

class Expansion {
 public:
  Expansion(Rewriter& graph, const GraphNode& product) : graph_(graph), product_(product) {}

  NodeId run() {
    const NodeId a = product_.operands[0];
    const NodeId b = product_.operands[1];
    if (!is_complex(product_.type)) return total(terms(a, b));
    const auto parts = [&](Op left, Op right) { return terms(part(left, a), part(right, b)); };
    const NodeId re =
        graph_.map(Op::subtract, {parts(Op::real, Op::real), parts(Op::imag, Op::imag)});
    const NodeId im = graph_.map(Op::add, {parts(Op::real, Op::imag), parts(Op::imag, Op::real)});
    return graph_.add({.op = Op::make_complex,
                       .type = product_.type,
                       .operands = {total(re), total(im)},
                       .shape = product_.shape});
  }

 private:
  NodeId part(Op which, NodeId z) {
    return graph_.add(
        {.op = which, .type = part_type(product_.type), .operands = {z}, .shape = graph_[z].shape});
  }

  /// `a[..., i, k] * b[..., k, j]`, along the axes (..., i, k, j).
  NodeId terms(NodeId a, NodeId b) {
    std::vector<Rewriter::Axis> left = graph_.axes_of(a);
    std::vector<Rewriter::Axis> right = graph_.axes_of(b);
    left.push_back({0, product_.shape.back(), 0});
    right.insert(right.end() - 2, {0, product_.shape.end()[-2], 0});
    return graph_.map(Op::multiply, {graph_.view(a, left), graph_.view(b, right)});
  }

  NodeId total(NodeId terms) { return graph_.total(terms, graph_[terms].rank() - 2); }

  Rewriter& graph_;
  const GraphNode& product_;
};

}  // namespace

Graph generate_products(const Graph& graph, const Target& target) {
  const std::vector<DType> used_as = types_at_use(graph);
  return Rewriter::run(graph, [&](Rewriter& rewriter, GraphNode node, NodeId id) {
    // These two follow a product that the library has rounded already.
    if (node.kind == NodeKind::reshape) node.type = rewriter[node.operands[0]].type;
    if (node.is_conversion()) return rewriter.convert(node.operands[0], node.type);
    if (const auto sum = contract_written_sum(rewriter, node, target)) return *sum;
    if (node.kind != NodeKind::library || node.procedure() != Procedure::matmul)
      return rewriter.add(std::move(node));

    const std::optional<DType> narrow = narrow_type(graph, graph[id], target);
    const bool has_type = narrow || kind_of(node.type) >= Kind::floating;
    const ProductSize size = {node.shape.end()[-2], node.shape.back(),
                              rewriter[node.operands[0]].shape.back()};
    const bool may_call = has_type && size.has_work(least_library_work) &&
                          !target.library_for(Procedure::matmul).empty();
    // A library would need every window stored.
    const bool spares_memory =
        target.is_gpu() &&
        std::ranges::any_of(graph[id].operands, [&](NodeId x) { return is_windows(graph, x); });
    if ((target.block_products || !may_call || spares_memory) &&
        size.suits_tiles(node.type, target))
      return contract(rewriter, node.operands[0], node.operands[1], target);
    if (!may_call) return Expansion(rewriter, node).run();
    if (!narrow) return rewriter.add(std::move(node));

    for (NodeId& operand : node.operands) operand = narrowed(rewriter, operand, *narrow);
    if (narrow == int8) return multiply_in_tiles(rewriter, node);
    if (narrow == used_as[id]) node.type = *narrow;
    return rewriter.add(std::move(node));
  });
}

}  // namespace ingot::jit

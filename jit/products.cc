#include "jit/products.h"

#include <algorithm>
#include <climits>

#include "jit/rewriter.h"
#include "jit/types.h"

namespace ingot::jit {
namespace {

/// Below this many multiplications in each matrix, a call costs more than it saves.
constexpr double least_library_work = 24 * 24 * 24;
/// With an extent this small, each element is used too seldom for packing to pay.
constexpr std::int64_t thin = 3;

bool suits_library(const Graph& graph, const GraphNode& product, const Target& target) {
  const std::int64_t rows = product.shape.end()[-2];
  const std::int64_t columns = product.shape.back();
  const std::int64_t terms = graph[product.operands[0]].shape.back();
  const auto [least, most] = std::minmax({rows, columns, terms});
  return kind_of(product.type) >= Kind::floating && least > thin && most <= INT_MAX &&
         static_cast<double>(rows * columns) * static_cast<double>(terms) >= least_library_work &&
         !target.library_for(Procedure::matmul).empty();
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

  NodeId total(NodeId terms) {
    const int axis = graph_[terms].rank() - 2;
    GraphNode sum = {NodeKind::reduce,    product_.type == bool_ ? Op::maximum : Op::add,
                     graph_[terms].type,  {terms},
                     graph_[terms].shape, {axis}};
    sum.shape[axis] = 1;
    const NodeId kept = graph_.add(std::move(sum));
    std::vector<Rewriter::Axis> axes = graph_.axes_of(kept);
    axes.erase(axes.begin() + axis);
    return graph_.view(kept, axes);
  }

  Rewriter& graph_;
  const GraphNode& product_;
};

}  // namespace

Graph generate_products(const Graph& graph, const Target& target) {
  return Rewriter::run(graph, [&](Rewriter& rewriter, GraphNode node, NodeId id) {
    const bool is_product = node.kind == NodeKind::library && node.procedure() == Procedure::matmul;
    return is_product && !suits_library(graph, graph[id], target) ? Expansion(rewriter, node).run()
                                                                  : rewriter.add(std::move(node));
  });
}

}  // namespace ingot::jit

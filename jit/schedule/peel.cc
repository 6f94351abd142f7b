#include "jit/schedule/peel.h"

#include <algorithm>
#include <optional>

namespace ingot::jit {
namespace {

/// Each box is a copy of the kernel's code, so there are limits to what is worth one.
constexpr std::size_t most_boxes = 12;
constexpr std::int64_t thin_fraction = 16;
constexpr double least_work = 2000;

struct Cut {
  int axis;
  Size first_count;  ///< How many steps of the axis go to the first box.
};

/// How many steps of `variable` lie on the same side of a boundary as the first. Beneath a reshape
/// the boundary may pass through one step, which then stands alone. Nothing if it may through more.
std::optional<Size> steps_before(const IndexAlgebra& algebra, Survey::Boundary boundary,
                                 Index variable) {
  const auto [index, value] = boundary;
  const Size factor = algebra.factor(index, variable);
  if (factor == 0 || !algebra.is_linear_in(index, variable)) return std::nullopt;
  const auto [low, high] = algebra.range(index, variable, {0, 0});
  // With one term both tests are false, and would only add guards to a plan for many shapes.
  if (algebra.sum(index).terms.size() > 1) {
    if (high - low >= std::max(factor, -factor)) return std::nullopt;
    if (low < value && value <= high) return 1;
  }
  return factor > 0 ? ceil_divide(value - high, factor) : (low - value) / -factor + 1;
}

/// At the outermost axis that has a boundary, so that borders are runs of whole rows.
/// The parts of a record stay together: their loop is unrolled, which settles its boundaries, and
/// boxes would each pass over all the memory.
std::optional<Cut> choose_cut(const Fused& fused, const Cluster& cluster, const Domain& domain) {
  const IndexAlgebra& algebra = fused.fusion.algebra;
  for (const int axis : cluster.order) {
    const Size extent = cluster.shape[axis];
    if (fused.target.is_simd() && axis == cluster.order.back() && cluster.shape.size() > 1 &&
        extent.is_constant() && extent.value() <= most_unrolled)
      continue;
    const List<Index>& variables = algebra.variables(domain.nest.index[axis]);
    if (variables.empty()) continue;
    for (const Survey::Boundary& boundary : domain.survey.boundaries) {
      if (const std::optional<Size> count = steps_before(algebra, boundary, variables[0]))
        return Cut{axis, *count};
    }
  }
  return std::nullopt;
}

// A plan for many shapes may meet more work than the graph at hand has.
bool can_peel(const Fused& fused, const Cluster& cluster) {
  const GraphNode& first = fused.graph[cluster.stored[0]];
  return !first.runs_in_order() && !first.is_indexed_scatter() &&
         (cluster.work >= least_work || fused.graph.is_general);
}

}  // namespace

std::vector<Domain> peel(const Fused& fused, const Cluster& cluster) {
  std::vector<Range> whole;
  whole.reserve(cluster.shape.size());
  for (const Size extent : cluster.shape) whole.push_back({0, extent - 1});
  std::vector<Domain> domains = {Domain(fused, cluster, whole)};
  for (std::size_t k = 0;
       can_peel(fused, cluster) && k < domains.size() && domains.size() < most_boxes;) {
    const std::optional<Cut> cut = choose_cut(fused, cluster, domains[k]);
    if (!cut || domains[k].size() * thin_fraction < element_count(cluster.shape).value()) {
      ++k;
      continue;
    }
    std::vector<Range> first = domains[k].box;
    std::vector<Range> second = first;
    second[cut->axis].low += cut->first_count;
    first[cut->axis].high = second[cut->axis].low - 1;
    domains[k] = Domain(fused, cluster, first);
    domains.emplace_back(fused, cluster, second);
  }
  std::ranges::stable_sort(domains, std::greater<>(), &Domain::size);
  return domains;
}

}  // namespace ingot::jit

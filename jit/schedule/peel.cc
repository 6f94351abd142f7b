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
    for (const auto [index, value] : domain.survey.boundaries) {
      const Sum& sum = algebra.sum(index);
      if (variables.empty() || sum.terms.size() != 1 || sum.terms[0].atom != variables[0]) continue;
      // The first count at which `factor * count + constant < value` changes.
      const Size factor = sum.terms[0].factor;
      return Cut{axis, factor > 0 ? ceil_divide(value - sum.constant, factor)
                                  : (sum.constant - value) / -factor + 1};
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

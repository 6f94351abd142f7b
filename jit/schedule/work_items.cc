#include "jit/schedule/work_items.h"

#include <algorithm>
#include <set>

#include "jit/support/types.h"

namespace ingot::jit {

int lanes_for_stretch(const Target& target, std::int64_t shares) {
  return static_cast<int>(std::min<std::int64_t>(
      std::max<std::int64_t>(power_of_two_above(shares), warp), target.group_size));
}

void widen_scan(Domain& domain, int run) {
  std::vector<Loop>& loops = domain.nest.loops;
  const Loop scan = loops.back();
  if (run == 1) return;
  const int number = static_cast<int>(loops.size()) - 1;
  domain.split(number, run);
  loops[number].fixed = true;
  loops[number].block = scan.block / run;
  loops.back().mode = Loop::Mode::unrolled;
}

bool shares_rows(IndexAlgebra& algebra, const Domain& domain) {
  const Index row = domain.nest.loops.end()[-2].variable;
  const std::set addresses(domain.survey.addresses.begin(), domain.survey.addresses.end());
  return std::ranges::any_of(addresses, [&](Index address) {
    const Size pitch = algebra.factor(address, row);
    if (pitch == 0) return false;
    // A stencil's other rows have addresses of their own, and a window's a variable.
    return addresses.contains(algebra.shift(address, pitch)) ||
           addresses.contains(algebra.shift(address, 2 * pitch)) ||
           std::ranges::count(algebra.sum(address).terms, pitch.value(),
                              [](const Term& term) { return term.factor.value(); }) > 1;
  });
}

std::int64_t private_bin_count(const GraphNode& scatter) {
  return power_of_two_above(larger(scatter.size(), 256));
}

std::int64_t elements_for_private_bins(const Fused& fused, const Cluster& cluster) {
  const Target& target = fused.target;
  const GraphNode& node = fused.graph[cluster.stored[0]];
  // The rest of the kernel may want scratch too, but can do without.
  if (!target.is_gpu() || !node.is_indexed_scatter() || node.op == Op::positive ||
      is_complex(node.type) || private_bin_count(node) > target.scratch_bytes / bytes_of(node.type))
    return 0;
  // Enough to repay the clearing and the adding up of the bins, if that leaves enough groups.
  const std::int64_t values = element_count(cluster.shape).value();
  const std::int64_t elements =
      power_of_two_above(std::max(2 * node.size().value(), values / (2 * target.parallelism)));
  return values / elements >= std::max<std::int64_t>(target.parallelism / 16, 2) ? elements : 0;
}

}  // namespace ingot::jit

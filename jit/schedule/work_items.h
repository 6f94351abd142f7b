// The scheduler's choices that only a GPU has: how many work-items a group gets, and what they do
// together.
#pragma once

#include "jit/schedule/domain.h"

namespace ingot::jit {

/// For a lane loop of independent counts, of which so many lanes could each take their share.
int lanes_for_stretch(const Target& target, std::int64_t shares);

/// Gives each lane of a scan, whose loop is the domain's last, a few consecutive elements:
///
///     for i on lanes: scan x[i]   ->   for j on lanes: scan x[4j], x[4j+1], x[4j+2], x[4j+3]
///
/// They move as one vector, and cross the lanes as one total.
void widen_scan(Domain& domain, int run);

/// Whether neighbouring steps of the second loop from the inside read some of the same elements.
bool shares_rows(IndexAlgebra& algebra, const Domain& domain);

/// Many work-items that add to few places queue for them. So each group of such a scatter adds into
/// bins in its scratch, and adds those to the result at its end. This is how many values a group
/// should take, or 0 if the kernel is no such scatter.
std::int64_t elements_for_private_bins(const Fused& fused, const Cluster& cluster);
/// The size of the scratch, which is rounded up so that kernels are shared.
std::int64_t private_bin_count(const GraphNode& scatter);

}  // namespace ingot::jit

#include "jit/schedule.h"

#include <algorithm>
#include <bit>

#include "jit/domain.h"

namespace ingot::jit {
namespace {

/// Inner loops with at most this many elements in all, such as colour channels, are unrolled.
constexpr std::int64_t most_unrolled = 4;
/// A stride from which each element costs a cache line or a memory transaction of its own.
constexpr std::int64_t far_stride = 16;
constexpr std::int64_t smallest_tile = 32;
/// The simple instructions in one x86 group: enough to hide the cost of starting it.
constexpr double group_work = 32768;

std::int64_t power_of_two_above(std::int64_t n) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(n)));
}

/// Unrolls tiny inner loops, and returns the innermost of the others.
int unroll_inner(Nest& nest) {
  int last = static_cast<int>(nest.loops.size()) - 1;
  for (std::int64_t copies = 1; last > 0; --last) {
    copies *= nest.loops[last].extent;
    if (copies > most_unrolled) break;
    nest.loops[last].mode = Loop::Mode::unrolled;
  }
  return last;
}

/// Enough lanes to fill a register with the narrowest type, and two to four with the widest:
/// independent registers hide each other's latency.
int simd_lanes(const Target& target, const Group& group, std::int64_t extent) {
  const int per_register = target.vector_bytes / group.widest;
  const int lanes =
      std::clamp(target.vector_bytes / group.narrowest, 2 * per_register, 4 * per_register);
  return static_cast<int>(
      std::clamp<std::int64_t>(power_of_two_above(extent), 4, std::clamp(lanes, 4, 64)));
}

/// Moves the loop along which some read is contiguous next to the lane loop, and tiles the two.
bool tile(Domain& domain, int lane, const IndexAlgebra& algebra, std::int64_t side) {
  std::vector<Loop>& loops = domain.nest.loops;
  if (loops[lane].extent < smallest_tile) return false;
  for (int across = lane - 1; across >= 0; --across) {
    const auto is_staged = [&](Index address) {
      return is_transposed(algebra, address, loops[lane].variable, loops[across].variable);
    };
    if (loops[across].extent < smallest_tile || std::ranges::none_of(domain.addresses, is_staged)) {
      continue;
    }
    std::rotate(loops.begin() + across, loops.begin() + across + 1, loops.begin() + lane);
    for (int k = 0; k <= lane; ++k) loops[k].block = k < lane - 1 ? 1 : side;
    domain.nest.tile = lane - 1;
    return true;
  }
  return false;
}

/// Gives each group about `elements`: whole inner loops, and a block of the next.
void divide_among_groups(Nest& nest, std::int64_t elements, int lanes) {
  for (int k = static_cast<int>(nest.loops.size()) - 1; k >= 0; --k) {
    Loop& loop = nest.loops[k];
    if (loop.mode != Loop::Mode::unrolled && (k == 0 || loop.extent > elements)) {
      const std::int64_t unit = loop.mode == Loop::Mode::lanes ? lanes : 1;
      loop.block = ceil_divide(elements, unit) * unit;
    }
    elements = std::max<std::int64_t>(elements / loop.extent, 1);
  }
}

Schedule for_simd(const Fused& fused, const Group& group, Domain& domain) {
  Nest& nest = domain.nest;
  const int lane = unroll_inner(nest);
  nest.loops[lane].mode = Loop::Mode::lanes;
  const int lanes = simd_lanes(fused.target, group, nest.loops[lane].extent);
  if (!tile(domain, lane, fused.fusion.algebra, group.widest > 4 ? 64 : 128)) {
    const auto size = static_cast<double>(fused.graph[group.stored[0]].size());
    const auto elements = static_cast<std::int64_t>(group_work * size / group.work);
    divide_among_groups(nest, power_of_two_above(elements), lanes);
  }
  return {lanes, nest};
}

// Neighbouring work-items take neighbouring elements, so that their accesses coalesce.
Schedule for_work_items(const Fused& fused, const Group& group, Domain& domain) {
  Nest& nest = domain.nest;
  int lanes = std::min<int>(fused.target.group_size, smallest_tile);
  if (!tile(domain, static_cast<int>(nest.loops.size()) - 1, fused.fusion.algebra, smallest_tile)) {
    lanes = fused.target.group_size;
    // Enough for each work-item to move 16 bytes of the narrowest type, or 4 elements.
    const std::int64_t elements = std::int64_t{lanes} * std::max(16 / group.narrowest, 4);
    while (nest.loops.size() > 1 && nest.loops.back().extent < elements) {
      domain.join(static_cast<int>(nest.loops.size()) - 2);
    }
    nest.loops.back().mode = Loop::Mode::lanes;
    const std::int64_t least = 4 * (fused.graph[group.stored[0]].size() / fused.target.most_groups);
    divide_among_groups(nest, std::max(elements, least), lanes);
  }
  nest.loops.back().mode = Loop::Mode::lanes;
  return {lanes, nest};
}

}  // namespace

std::int64_t Nest::groups() const {
  std::int64_t count = 1;
  for (const Loop& loop : loops) count *= loop.groups();
  return count;
}

bool is_transposed(const IndexAlgebra& algebra, Index address, Index lanes, Index across) {
  const std::int64_t near = std::abs(algebra.factor(address, across));
  return algebra.is_linear_in(address, lanes) && algebra.is_linear_in(address, across) &&
         std::abs(algebra.factor(address, lanes)) >= far_stride && near > 0 &&
         near <= most_unrolled;
}

Schedule schedule(const Fused& fused, const Group& group) {
  Domain domain(fused, group);
  domain.split_divided();
  domain.join_contiguous();
  if (domain.nest.loops.empty()) return {.nest = domain.nest};
  return fused.target.is_simd() ? for_simd(fused, group, domain)
                                : for_work_items(fused, group, domain);
}

}  // namespace ingot::jit

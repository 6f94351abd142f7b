#include "jit/lower/loop_nest.h"

#include <algorithm>
#include <climits>

#include "jit/graph/access.h"
#include "jit/kernel/value.h"
#include "jit/schedule/strips.h"

namespace ingot::jit {
namespace {

std::vector<Tuple> unroll(const std::vector<Tuple>& indices, const Loop& loop,
                          IndexAlgebra& algebra) {
  std::vector<Tuple> result;
  for (const Tuple& index : indices) {
    for (std::int64_t step = 0; step < loop.extent.fixed(); ++step) {
      IndexAlgebra::Substitution fixed = {{loop.variable, algebra.constant(step)}};
      for (Index& axis : result.emplace_back(index)) axis = algebra.substitute(axis, fixed);
    }
  }
  return result;
}

}  // namespace

TileLoops open_flat_tile(RegionId parent, const Bounds& rows, const Bounds& columns,
                         std::int64_t steps) {
  Builder& builder = *rows.begin.builder;
  const Value width = columns.end - columns.begin;
  const RegionId loop =
      builder.open(Code::lane_loop, parent, {like(width, 0), (rows.end - rows.begin) * width},
                   static_cast<double>(steps));
  // t / w = t * (2^20 / w + 1) >> 20, so long as t * w < 2^20.
  const Value count = builder.counter(loop);
  const Value row = count * (apply(Op::quotient, like(width, 1 << 20), width) + 1) >> 20;
  return {loop, loop, rows.begin + row, columns.begin + (count - row * width)};
}

LoopNest::LoopNest(const Nest& nest, Endings endings, int lanes, Value group,
                   Addressing& addressing, IndexAlgebra& algebra)
    : outside_(group.builder->region_of(group)),
      inside_(outside_),
      bounds_(nest.loops.size()),
      indices_{nest.index} {
  Builder& builder = *group.builder;
  Sizes counts;
  counts.reserve(nest.loops.size());
  for (const Loop& loop : nest.loops) counts.push_back(loop.groups());
  // At least 2, so that the kernel for one group is the kernel for many.
  for (std::size_t k = 0; k < counts.size(); ++k) {
    if (nest.loops[k].block == 0) continue;
    counts[k] = larger(counts[k], 2);
    break;
  }
  const Index number = algebra.variable(element_count(counts));
  if (element_count(counts) > 1) addressing.bind(number, group);
  const Tuple blocks = unflatten(algebra, number, counts);

  for (std::size_t k = 0; k < nest.loops.size(); ++k) {
    const Loop& loop = nest.loops[k];
    const bool on_lanes = loop.mode == Loop::Mode::lanes;
    if (loop.mode == Loop::Mode::unrolled) {
      indices_ = unroll(indices_, loop, algebra);
      continue;
    }
    if (loop.block == 1 && !on_lanes && !loop.fixed) {
      addressing.bind(loop.variable, addressing.value(blocks[k]));
      continue;
    }
    Bounds& bounds = bounds_[k] = {addressing.number(0), addressing.extent(loop.extent)};
    std::int64_t count = loop.extent.value();
    if (loop.per_row > 0) {
      const auto step_at = [&](int edge) {
        return (builder.scalar(int64, edge) - addressing.extent(nest.rows->low)) *
               addressing.extent(loop.per_row);
      };
      bounds = {apply(Op::maximum, step_at(strip_begin), 0),
                apply(Op::minimum, step_at(strip_end), bounds.end)};
    }
    if (loop.block > 0) {
      const Value block = addressing.extent(loop.block);
      bounds.begin = addressing.value(blocks[k]) * block;
      bounds.end = apply(Op::minimum, bounds.begin + block, bounds.end);
      count = std::min(count, loop.block);
      // The scan that set this block asks which block it is in.
      if (loop.fixed)
        addressing.bind(algebra.divide(loop.variable, loop.block), addressing.value(blocks[k]));
    }
    if (nest.flat_tile) {
      if (!on_lanes) continue;
      const TileLoops tile =
          open_flat_tile(inside_, bounds_[nest.tile], bounds, loop.block * loop.block / lanes);
      inside_ = tile.inner;
      addressing.bind(nest.loops[nest.tile].variable, tile.row);
      addressing.bind(loop.variable, tile.column);
      continue;
    }
    const std::int64_t trips = on_lanes ? ceil_divide(count, lanes) : count;
    const bool whole = on_lanes && endings.whole && loop.fills(lanes);
    inside_ = builder.open(on_lanes ? Code::lane_loop : Code::loop, inside_,
                           {bounds.begin, bounds.end}, static_cast<double>(trips), whole);
    // A step may go back into another group's block, but not out of a strip or a tile.
    const Size own = loop.per_row > 0 ? loop.per_row : loop.extent;
    if (on_lanes && !whole && endings.repeated && nest.tile < 0 && own.is_constant() &&
        own >= lanes)
      builder.allow_repeats(inside_);
    addressing.bind(loop.variable, builder.counter(inside_));
    if (on_lanes && loop.block == 0 && loop.per_row == 0)
      row_ = {loop.variable, inside_, loop.extent, INT_MAX};
  }
}

}  // namespace ingot::jit

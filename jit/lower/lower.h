// Lowering writes the kernel IR for one cluster and schedule. It is one memoised function from a
// node and an index to a value, for every back end. A view rewrites the index, a concat clamps it,
// a gather loads it, a map expands its op, a reduction opens a loop, and what another kernel stored
// is loaded.
//
// The builder puts each value in the outermost region that defines its operands. A row's maximum
// depends only on the row, so its loop lands before the loop over the row's elements. That is all
// that it takes to make softmax one kernel:
//
//   %1 = reduce<maximum, 1>(%0)        for each row of this group:
//   %2 = subtract(%0, %1)                m = for j on lanes: maximum x[row, j]
//   %3 = exp(%2)                  ->     s = for j on lanes: add (scratch[j] = exp(x[row, j] - m))
//   %4 = reduce<add, 1>(%3)              for j on lanes: out[row, j] = scratch[j] / s
//   %5 = divide(%3, %4)
//
// Reductions that do not depend on each other share a loop. A costly value that a later loop over
// its row needs again, as `exp` is here, is kept in the group's scratch if the row fits there, and
// is otherwise computed again. A group with one row has no loop over rows. Very short rows are
// unrolled, and the lanes then go across them.
#pragma once

#include "jit/kernel/builder.h"
#include "jit/schedule/schedule.h"

namespace ingot::jit {

/// For data that does not fit the cache.
struct Traffic {
  bool stream = false;
  bool prefetch = false;
};

/// The kernel of one cluster. Its `buffers` are the plan's slots.
BuiltKernel lower(const Fused& fused, const Cluster& cluster, const Schedule& schedule,
                  Traffic traffic);

}  // namespace ingot::jit

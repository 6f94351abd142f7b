// The one lowering: a memoised function from a node and an index to a value. A view rewrites the
// index, a map expands its op, and what another kernel stored is loaded.
#pragma once

#include "jit/builder.h"
#include "jit/schedule.h"

namespace ingot::jit {

/// For data that does not fit the cache.
struct Traffic {
  bool stream = false;
  bool prefetch = false;
};

/// The kernel of one group. Its `buffers` are the plan's slots.
BuiltKernel lower(const Fused& fused, const Group& group, const Schedule& schedule,
                  Traffic traffic);

}  // namespace ingot::jit

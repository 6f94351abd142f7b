// Which held nodes an evaluation stores besides its results.
//
// A handle alone never forces a store, because people name huge temporaries. But a held node that
// would repeat earlier work is stored, so `b = b + 0.02; eval(b + a)` in a loop settles.
#pragma once

#include "runtime/walk.h"

namespace ingot::runtime {

/// Adds such nodes to the walk's results, and notes that the others are being computed once more.
void store_repeated(Walk& walk);

/// Whether a pending node computes anything, as views and sources do not.
inline bool does_work(const Node& node) {
  return node.placement() == nullptr && node.header().arity > 0 && !node.is_view();
}

}  // namespace ingot::runtime

// All that makes rows travel.
#pragma once

#include "dsl/distributed/term.h"

namespace ingot::dsl {

enum class Settling : std::uint8_t {
  /// What needs no other rank's rows is computed while those travel.
  overlapped,
  /// The part stays pending, to fuse with what reads it.
  pending,
};

/// Gives each rank its part. The ranks meet only if one needs another's rows.
void settle(Term& term, Settling manner);

Array gathered(Term& term);

/// The same values, split along an axis. `bounds` serves only if that is another one, or it has
/// none.
TermPointer split_along(const TermPointer& term, int axis, const Bounds& bounds);

}  // namespace ingot::dsl

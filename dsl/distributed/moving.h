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

/// Comes before a slice, with which a loop's halos would widen at each step. It settles the term,
/// unless that is the one state of a large loop. Such steps gather until their halos are some rows
/// deep, and can then share the cache as they do in one process.
void limit_halos(Term& term);

/// Nothing if it fails. The work then stays pending, so a failure that lasts comes again at an
/// exchange, where every rank hears of it.
std::optional<Array> evaluated(const std::function<Array()>& make);

Array gathered(Term& term);

/// The same values, split along an axis. `bounds` serves only if that is another one, or it has
/// none.
TermPointer split_along(const TermPointer& term, int axis, const Bounds& bounds);

}  // namespace ingot::dsl

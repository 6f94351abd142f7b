// Weights that many calls share, rearranged once.
#pragma once

#include <ingot/array.h>

#include <optional>

namespace ingot::dsl {

/// A row-major copy of a view of an evaluated array, once the same view has been asked for a few
/// times, or at once by a prepared function. The copy stays with the array's storage as spare
/// memory, until that is written, freed or trimmed.
std::optional<Array> packed_once(const Array& view);

}  // namespace ingot::dsl

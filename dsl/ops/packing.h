// Weights that many calls share, rearranged once.
#pragma once

#include <ingot/array.h>

#include <optional>

namespace ingot::dsl {

/// A row-major copy of a view of an evaluated array, once the same view has been asked for a few
/// times, or at once by a prepared function. The copy stays with the array's storage as spare
/// memory, until that is written, freed or trimmed.
std::optional<Array> packed_once(const Array& view);

/// Whether the right factor of a product with so many rows is best packed in the panels that tiles
/// read. Its columns are the last axis of `weights`, and its terms are the others.
bool suits_panels(const Array& weights, std::int64_t rows);
/// Such a factor as a matrix that lies so, when `packed_once` gives it.
std::optional<Array> in_panels(const Array& weights);

}  // namespace ingot::dsl

// Sorts of a few arrays against each other, element by element. They are fixed sequences of
// comparisons, and so fuse with what is around them.
#pragma once

#include <ingot/array.h>

#include <optional>
#include <vector>

namespace ingot::dsl {

/// The elements that each result of a reduction along these axes would take, as an array for each.
/// Nothing if they are more than `most`, or if the results are too few to repay a network.
std::optional<std::vector<Array>> wires_along(const Array& x, const Shape& axes, std::int64_t most);

/// In ascending order. A NaN spreads to all of them, and the two zeros may change places. What
/// nothing reads is never computed, so the middle one alone costs less.
std::vector<Array> ranked(std::vector<Array> wires);

/// As `sort` has them: stable, and with NaN the greatest.
std::vector<Array> sorted(std::vector<Array> wires, bool descending);

}  // namespace ingot::dsl

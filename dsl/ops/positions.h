// Gathers and scatters at positions that are known to be in range, and so are not checked; and the
// positions that a mask chooses. Positions are int32 or int64.
#pragma once

#include <ingot/array.h>

#include <cstdint>
#include <vector>

#include "dsl/ops/view.h"

namespace ingot::dsl {

/// The narrower type that holds every position from 0 to `largest`.
constexpr DType position_type(std::int64_t largest) { return largest <= INT32_MAX ? int32 : int64; }

// On an array of one axis. A value has the shape of the positions.
Array look_up(const Array& table, const Array& positions);
Array put_at(const Array& table, const Array& positions, const Array& value);
Array add_at(const Array& table, const Array& positions, const Array& value);

/// The entries of `x` at these positions along an axis. They have its rank, and broadcast.
Array look_up_along(const Array& x, const Array& positions, int axis);
/// The view of that, which can also be written.
View along_positions(const Array& x, const Array& positions, int axis);

/// For each position along an axis of this extent: the number of the segment that has it, or -1.
/// The bounds are as for `segment`.
Array segment_numbers(const Array& starts, const Array& ends, std::int64_t extent, int axis);

/// From each row along the last axis, the elements at that row of positions.
Array pick(const Array& rows, const Array& positions);

/// Of the matrices in the last two axes.
Array diagonal(const Array& x, std::int64_t offset);

/// Where an array of one axis is true. This evaluates it, to find how many there are.
Array true_positions(const Array& mask);
/// Row-major positions as one array for each axis.
std::vector<Array> coordinates(const Array& positions, const Shape& shape);

}  // namespace ingot::dsl

// Gathers and scatters at positions that are known to be in range, and so are not checked; and the
// positions that a mask chooses. Positions are int32 or int64.
#pragma once

#include <ingot/array.h>

#include <cstdint>
#include <vector>

namespace ingot::dsl {

/// The narrower type that holds every position from 0 to `largest`.
constexpr DType position_type(std::int64_t largest) { return largest <= INT32_MAX ? int32 : int64; }

// On an array of one axis. A value has the shape of the positions.
Array look_up(const Array& table, const Array& positions);
Array put_at(const Array& table, const Array& positions, const Array& value);
Array add_at(const Array& table, const Array& positions, const Array& value);

/// From each row along the last axis, the elements at that row of positions.
Array pick(const Array& rows, const Array& positions);

/// Of the matrices in the last two axes.
Array diagonal(const Array& x, std::int64_t offset);

/// Where an array of one axis is true. This evaluates it, to find how many there are.
Array true_positions(const Array& mask);
/// Row-major positions as one array for each axis.
std::vector<Array> coordinates(const Array& positions, const Shape& shape);

}  // namespace ingot::dsl

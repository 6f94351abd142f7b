// Making an array by writing its memory, so that a reader of files needs no second copy.
#pragma once

#include <ingot/array.h>

#include <functional>
#include <span>

namespace ingot::dsl {

/// A row-major array whose bytes `write` supplies. A bool is one byte, 0 or 1.
Array filled(const Shape& shape, DType dtype, Device device,
             const std::function<void(std::span<std::byte>)>& write);

/// Evaluates the arrays in one plan, and returns them in dense row-major buffers.
std::vector<Array> eval_row_major(std::vector<Array> arrays);

}  // namespace ingot::dsl

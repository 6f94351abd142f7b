// The ops that can be stitched, as instructions of AVX2. Each gives the bits that its precompiled
// loop gives.
#pragma once

#include "backends/cpu/quick/vector_code.h"

namespace ingot::cpu::quick {

/// Whether the step is such an op, on bools or on numbers that all have 4 bytes or all have 8.
bool has_vector_code(const Step& step);

VectorCode::Value add_op(VectorCode& code, const Step& step,
                         const std::array<VectorCode::Value, 3>& operands);

}  // namespace ingot::cpu::quick

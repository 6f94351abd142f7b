// The ops that can be stitched, as instructions of AVX2. Each gives the bits that its precompiled
// loop gives.
#pragma once

#include "backends/cpu/quick/vector_code.h"

namespace ingot::cpu::quick {

/// See `Step::lane_bytes`.
std::optional<std::uint8_t> stitched_lane_bytes(const Step& step);

VectorCode::Value add_op(VectorCode& code, const Step& step,
                         const std::array<VectorCode::Value, 3>& operands);

}  // namespace ingot::cpu::quick

// A routine's operations on kernel values. Those on integer constants are done at once, which is
// what lets a short loop unroll and a small array stay in registers.
#pragma once

#include <optional>

#include "jit/kernel/builder.h"
#include "jit/target/target.h"

namespace ingot::jit {

/// Of a bool or an integer that is a constant. A uint64 wraps.
std::optional<std::int64_t> constant_of(Value value);

Value compute(Op op, DType type, const Values& operands, const Target& target);

/// Whether an integer is certainly at least 0 and less than `limit`, by how it was made.
bool is_below(Value value, std::int64_t limit);

}  // namespace ingot::jit

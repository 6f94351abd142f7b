// Conversions between element types, with the rounding and saturation that Ingot promises.
#pragma once

#include "jit/kernel/builder.h"
#include "jit/target/target.h"

namespace ingot::jit {

/// `astype` between real types. `x` and the result are in their machine types.
Value cast(Value x, DType from, DType to, const Target& target);

}  // namespace ingot::jit

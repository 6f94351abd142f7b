// Copies elements between windows of host memory, with no kernel.
#pragma once

#include <cstddef>

#include "jit/support/shape.h"

namespace ingot::dsl {

/// The strides count elements, and the two sides do not overlap.
void copy_on_host(jit::Extents shape, std::int64_t element_bytes, std::byte* to,
                  jit::Extents to_strides, const std::byte* from, jit::Extents from_strides);

}  // namespace ingot::dsl

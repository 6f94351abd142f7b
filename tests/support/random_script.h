// Seeded random programs, for comparing a device with the interpreter. They use only operations
// whose results are defined to the bit.
#pragma once

#include "tests/support/script.h"

namespace ingot::testing {

/// Program number `seed`, with arrays of up to about `most_elements`.
Script random_script(std::uint64_t seed, std::int64_t most_elements);

}  // namespace ingot::testing

// Seeded random programs, for comparing a device with the interpreter. They use only operations
// whose results are defined to the bit.
#pragma once

#include <ingot/ingot.h>

#include <string>
#include <vector>

namespace ingot::testing {

struct RandomGraph {
  std::vector<Array> results;
  /// A line for each step, to show beside a failure.
  std::string description;
};

/// Builds program number `seed` on the default device, with arrays of up to about `most_elements`.
RandomGraph random_graph(std::uint64_t seed, std::int64_t most_elements);

}  // namespace ingot::testing

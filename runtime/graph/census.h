// Counting the nodes that a thread makes.
#pragma once

#include <cstdint>

namespace ingot::runtime {

/// The pending nodes that this thread has made.
inline constinit thread_local std::int64_t nodes_made = 0;

}  // namespace ingot::runtime

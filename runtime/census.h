// When it is worth counting a graph's nodes.
#pragma once

#include <cstddef>

namespace ingot::runtime {

/// The nodes that this thread's last census found, and the pending ones that it has made since.
inline constinit thread_local std::size_t likely_nodes = 0;

}  // namespace ingot::runtime

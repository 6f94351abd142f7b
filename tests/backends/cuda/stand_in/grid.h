// Runs a kernel's threads as fibers. The order is as unhelpful as CUDA allows: each warp runs as
// far as it can before the next starts, blocks go backwards, and shared memory starts as rubbish.
#pragma once

#include "tests/backends/cuda/stand_in/kernel_interface.h"

namespace stand_in {

inline constexpr unsigned most_threads_in_block = 1024;

/// Returns 0 or a CUDA error code. Only one grid may run at a time.
int run_grid(const Kernel& kernel, unsigned blocks, unsigned threads, const unsigned long* words);

}  // namespace stand_in

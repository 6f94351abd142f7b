// Compiles CUDA source for the host with Clang. Results are kept by content, in the folder
// INGOT_STAND_IN_CACHE or else in the user's cache.
#pragma once

#include <string>

#include "tests/backends/cuda/stand_in/image.h"

namespace stand_in {

/// Fills in the image's kernel, thread limit and path, or throws the compiler's log. If
/// INGOT_TEST_NVRTC names the real NVRTC, that must accept the source too, for sm_75 and sm_90.
void compile(const std::string& source, Image& image);

}  // namespace stand_in

// NVIDIA GPUs, through NVRTC and the driver API. Both are loaded on first use.
#pragma once

#include "runtime/device/backend.h"

namespace ingot::cuda {

extern const runtime::Backend backend;

}  // namespace ingot::cuda

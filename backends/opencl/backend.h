// Devices "opencl" and "opencl:N": whatever the installed OpenCL drivers offer.
#pragma once

#include "runtime/device/backend.h"

namespace ingot::opencl {

extern const runtime::Backend backend;

}  // namespace ingot::opencl

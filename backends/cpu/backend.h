// The x86 back end: vector LLVM IR, linked by ORC and run on a pool of threads.
#pragma once

#include "runtime/device/backend.h"

namespace ingot::cpu {

extern const runtime::Backend backend;

}  // namespace ingot::cpu

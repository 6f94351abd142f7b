// Object files that hold a function's kernels, its tables, and all that those need but libc and
// libm.
#pragma once

#include "runtime/device/exporter.h"

namespace ingot::cpu {

extern const runtime::Exporter exporter;

/// Null unless LLVM's AArch64 target is linked in.
inline constinit void (*initialise_aarch64)() = nullptr;

}  // namespace ingot::cpu

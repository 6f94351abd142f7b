// Translates a kernel to vector LLVM IR. The lanes are explicit, so no vectoriser runs.
#pragma once

#include "backends/cpu/ir.h"
#include "backends/cpu/isa.h"
#include "jit/kernel/kernel.h"

namespace ingot::cpu {

/// After so many rounds of open-ended loops a kernel calls `bool poll_symbol()`, and returns if
/// that is true.
inline constexpr int rounds_between_polls = 1 << 14;
inline constexpr const char* poll_symbol = "ingot_should_give_up";

/// Fills in the function of `ir`, which is a `runtime::KernelFunction`.
void emit_kernel(Ir& ir, const jit::Kernel& kernel, Isa isa);

}  // namespace ingot::cpu

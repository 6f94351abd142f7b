// The order of a kernel's machine instructions.
//
// A value takes several registers, so that their instructions can overlap. LLVM's scheduler saves
// registers by finishing the work of one before it starts on the next. A polynomial is one long
// chain, and a processor cannot look far enough ahead to overlap those again. So a kernel with math
// functions keeps the order in which it was emitted, where the registers go in step.
#pragma once

#include "backends/cpu/ir.h"
#include "jit/kernel/kernel.h"

namespace ingot::cpu {

/// Call it before the module of `ir` is compiled.
void choose_instruction_order(Ir& ir, const jit::Kernel& kernel);

}  // namespace ingot::cpu

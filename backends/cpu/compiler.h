// From kernel IR to x86, through LLVM.
#pragma once

#include <string>

#include "backends/cpu/isa.h"
#include "jit/kernel/kernel.h"

namespace ingot::cpu {

enum class Output : std::uint8_t { llvm_ir, assembly, object };

/// The kernel as a function called `name`. Any number of threads may call it at once.
std::string compile(const jit::Kernel& kernel, const std::string& name, Isa isa, Output output);

/// The widest instruction set of this processor. Throws a `DeviceError` if it lacks SSE4.2.
Isa host_isa();
/// LLVM's name for this processor, such as "znver3".
std::string host_processor();
std::string host_features();

/// Makes LLVM's x86 target known, once.
void initialise_llvm();

}  // namespace ingot::cpu

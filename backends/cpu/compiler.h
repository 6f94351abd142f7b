// From kernel IR to x86, through LLVM.
#pragma once

#include <llvm-c/TargetMachine.h>
#include <string>

#include "backends/cpu/ir.h"
#include "backends/cpu/isa.h"
#include "jit/kernel/kernel.h"

namespace ingot::cpu {

enum class Output : std::uint8_t { llvm_ir, assembly, object };

using Machine = Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine>;

inline constexpr const char* x86_triple = "x86_64-unknown-linux-gnu";
/// The emitter has already vectorised, hoisted and shared, so little is left to do.
inline constexpr const char* kernel_passes = "function(mem2reg,early-cse,adce,simplifycfg)";

/// Gives a module the machine's triple and layout.
void describe_machine(LLVMModuleRef module, LLVMTargetMachineRef machine);
/// Throws an `InternalError` unless it is well formed.
void verify(LLVMModuleRef module);
/// Verifies a module, and runs the passes on it.
std::string finish(LLVMModuleRef module, LLVMTargetMachineRef machine, const char* passes,
                   Output output);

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

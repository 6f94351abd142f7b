// LLVM's AArch64 target is large, so only the command links this in.
#include <llvm-c/Target.h>

#include "backends/cpu/exporter.h"

namespace ingot::cpu {
namespace {

[[gnu::constructor]] void offer_aarch64() {
  initialise_aarch64 = [] {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
  };
}

}  // namespace
}  // namespace ingot::cpu

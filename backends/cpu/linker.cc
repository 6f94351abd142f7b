#include "backends/cpu/linker.h"

#include <llvm-c/LLJIT.h>

#include <cstring>
#include <mutex>

#include "backends/cpu/arithmetic.h"
#include "backends/cpu/compiler.h"
#include "backends/cpu/math/library.h"
#include "jit/fail.h"

namespace ingot::cpu {
namespace {

void check(LLVMErrorRef error) {
  if (error == nullptr) return;
  const Owned<char*, LLVMDisposeErrorMessage> message(LLVMGetErrorMessage(error));
  fail<DeviceError>("cpu: cannot load a kernel: {}", message.get());
}

/// All that a kernel may call. It is linked by name, so object code holds no addresses.
void define_library(LLVMOrcLLJITRef jit) {
  std::vector<LLVMOrcCSymbolMapPair> symbols;
  const auto define = [&](const std::string& name, auto* function) {
    const LLVMJITSymbolFlags flags = {
        LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable, 0};
    symbols.push_back({LLVMOrcLLJITMangleAndIntern(jit, name.c_str()),
                       {reinterpret_cast<std::uintptr_t>(function), flags}});
  };
  define("memcpy", &std::memcpy);
  define("memset", &std::memset);
  for (const jit::OpInfo& row : jit::op_table) {
    if (!jit::is_library_function(row.op, float32) && row.op != jit::Op::fma) continue;
    for (const Isa isa : {Isa::sse42, Isa::avx2, Isa::avx512}) {
      for (const DType type : {float32, float64}) {
        define(library_symbol(row.op, type, isa), library_function(row.op, type, isa));
      }
    }
  }
  check(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit),
                              LLVMOrcAbsoluteSymbols(symbols.data(), symbols.size())));
}

/// Never destroyed: kernels may run while the process exits.
LLVMOrcLLJITRef session() {
  static LLVMOrcLLJITRef jit = [] {
    initialise_llvm();
    LLVMOrcLLJITRef created = nullptr;
    check(LLVMOrcCreateLLJIT(&created, nullptr));
    define_library(created);
    return created;
  }();
  return jit;
}

/// Linking is brief beside compiling, so one thread does it at a time.
constinit std::mutex linking;

}  // namespace

LinkedCode::LinkedCode(const std::string& object, const std::string& name) {
  LLVMOrcLLJITRef jit = session();
  const std::scoped_lock lock(linking);
  tracker_.reset(LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit)));
  check(LLVMOrcLLJITAddObjectFileWithRT(
      jit, tracker_.get(),
      LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), name.c_str())));
  LLVMOrcExecutorAddress address = 0;
  check(LLVMOrcLLJITLookup(jit, &address, name.c_str()));
  function_ = reinterpret_cast<KernelFunction>(address);
}

void LinkedCode::unload(LLVMOrcResourceTrackerRef tracker) {
  const std::scoped_lock lock(linking);
  LLVMConsumeError(LLVMOrcResourceTrackerRemove(tracker));
  LLVMOrcReleaseResourceTracker(tracker);
}

}  // namespace ingot::cpu

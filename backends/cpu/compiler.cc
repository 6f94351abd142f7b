#include "backends/cpu/compiler.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <array>
#include <mutex>

#include "backends/cpu/emitter.h"
#include "backends/cpu/instruction_order.h"
#include "backends/cpu/targets.h"
#include "jit/support/fail.h"

namespace ingot::cpu {
namespace {

Machine new_machine(Isa isa) {
  initialise_llvm();
  LLVMTargetRef target = LLVMGetTargetFromName("x86-64");
  const bool native = isa == host_isa();
  const std::string features = native ? host_features() : "";
  return Machine(LLVMCreateTargetMachine(
      target, x86_triple,
      native ? host_processor().c_str() : llvm_processors[static_cast<int>(isa)], features.c_str(),
      LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall));
}

/// A target machine serves one compilation at a time and is slow to set up, so idle ones are kept.
class MachineLoan {
 public:
  explicit MachineLoan(Isa isa) : shelf_(shelves()[static_cast<int>(isa)]) {
    std::unique_lock lock(shelf_.mutex);
    if (shelf_.idle.empty()) {
      lock.unlock();
      machine_ = new_machine(isa);
    } else {
      machine_ = std::move(shelf_.idle.back());
      shelf_.idle.pop_back();
    }
  }
  MachineLoan(const MachineLoan&) = delete;
  MachineLoan& operator=(const MachineLoan&) = delete;
  ~MachineLoan() {
    const std::scoped_lock lock(shelf_.mutex);
    shelf_.idle.push_back(std::move(machine_));
  }

  [[nodiscard]] LLVMTargetMachineRef get() const { return machine_.get(); }

 private:
  struct Shelf {
    std::mutex mutex;
    std::vector<Machine> idle;
  };
  static std::array<Shelf, 3>& shelves() {
    static auto* const all = new std::array<Shelf, 3>;
    return *all;
  }

  Shelf& shelf_;
  Machine machine_;
};

/// `message` is a reference, since the call that gives `succeeded` sets it.
void require(bool succeeded, char* const& message) {
  const Message owned(message);
  if (!succeeded) fail<InternalError>("internal error: LLVM: {}", message);
}

}  // namespace

void initialise_llvm() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  });
}

Isa host_isa() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("x86-64-v4")) return Isa::avx512;
  if (__builtin_cpu_supports("x86-64-v3")) return Isa::avx2;
  if (__builtin_cpu_supports("x86-64-v2")) return Isa::sse42;
  fail<DeviceError>("cpu: this processor lacks SSE4.2; the 'reference' device runs without it");
}

std::string host_processor() { return Message(LLVMGetHostCPUName()).get(); }

std::string host_features() { return Message(LLVMGetHostCPUFeatures()).get(); }

void describe_machine(LLVMModuleRef module, LLVMTargetMachineRef machine) {
  LLVMSetTarget(module, Message(LLVMGetTargetMachineTriple(machine)).get());
  const Owned<LLVMTargetDataRef, LLVMDisposeTargetData> layout(LLVMCreateTargetDataLayout(machine));
  LLVMSetModuleDataLayout(module, layout.get());
}

void verify(LLVMModuleRef module) {
  char* message = nullptr;
  require(LLVMVerifyModule(module, LLVMReturnStatusAction, &message) == 0, message);
}

std::string finish(LLVMModuleRef module, LLVMTargetMachineRef machine, const char* passes,
                   Output output) {
  verify(module);
  const Owned<LLVMPassBuilderOptionsRef, LLVMDisposePassBuilderOptions> options(
      LLVMCreatePassBuilderOptions());
  ensure(LLVMRunPasses(module, passes, machine, options.get()) == nullptr, "LLVM's passes to run");
  if (output == Output::llvm_ir) return Message(LLVMPrintModuleToString(module)).get();

  LLVMMemoryBufferRef buffer = nullptr;
  char* message = nullptr;
  const LLVMCodeGenFileType type = output == Output::object ? LLVMObjectFile : LLVMAssemblyFile;
  require(LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &message, &buffer) == 0,
          message);
  const Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> owned(buffer);
  return {LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

std::string compile(const jit::Kernel& kernel, const std::string& name, Isa isa, Output output) {
  const MachineLoan machine(isa);
  Ir ir(name);
  describe_machine(ir.module(), machine.get());
  emit_kernel(ir, kernel, isa);
  choose_instruction_order(ir, kernel);
  try {
    return finish(ir.module(), machine.get(), kernel_passes, output);
  } catch (const InternalError& error) {
    fail<InternalError>("{}\n{}", error.what(), to_string(kernel));
  }
}

}  // namespace ingot::cpu

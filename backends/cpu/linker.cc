#include "backends/cpu/linker.h"

#include <llvm-c/LLJIT.h>
#include <llvm-c/Object.h>

#include <cstring>
#include <map>
#include <mutex>

#include "backends/cpu/arithmetic.h"
#include "backends/cpu/block_product.h"
#include "backends/cpu/compiler.h"
#include "backends/cpu/emitter.h"
#include "jit/support/fail.h"
#include "runtime/support/fork.h"
#include "runtime/support/polling.h"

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
  define(poll_symbol, &runtime::Vigil::should_give_up);
  for (const jit::OpInfo& row : jit::op_table) {
    if (!jit::is_library_function(row.op, float32) && row.op != jit::Op::fma) continue;
    for (const DType type : {float32, float64})
      define(library_symbol(row.op, type), library_function(row.op, type));
  }
  for (const Isa isa : {Isa::sse42, Isa::avx2, Isa::avx512}) {
    for (const DType type : block_product_types)
      define(block_symbol(type, isa), block_function(type, isa));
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

void unload(LLVMOrcResourceTrackerRef tracker) {
  LLVMConsumeError(LLVMOrcResourceTrackerRemove(tracker));
  LLVMOrcReleaseResourceTracker(tracker);
}

struct Loaded {
  Owned<LLVMOrcResourceTrackerRef, unload> tracker;
  runtime::KernelFunction function = nullptr;
  int users = 0;
};

/// Linking is brief beside compiling, so one thread does it at a time.
struct Linked {
  runtime::BriefMutex mutex;
  std::map<std::string, Loaded> by_name;
  std::size_t unloaded = 0;
};

Linked& linked() {
  static auto* const all = new Linked;
  return *all;
}

Loaded link(LLVMOrcLLJITRef jit, const std::string& object, const std::string& name) {
  Loaded loaded = {
      .tracker{LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit)), {}}};
  check(LLVMOrcLLJITAddObjectFileWithRT(
      jit, loaded.tracker.get(),
      LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), name.c_str())));
  LLVMOrcExecutorAddress address = 0;
  check(LLVMOrcLLJITLookup(jit, &address, name.c_str()));
  loaded.function = reinterpret_cast<runtime::KernelFunction>(address);
  return loaded;
}

}  // namespace

LinkedCode::LinkedCode(const std::string& object, std::string name) : name_(std::move(name)) {
  LLVMOrcLLJITRef jit = session();
  const std::scoped_lock lock(linked().mutex);
  if (!linked().by_name.contains(name_)) linked().by_name.emplace(name_, link(jit, object, name_));
  Loaded& loaded = linked().by_name.at(name_);
  ++loaded.users;
  function_ = loaded.function;
}

LinkedCode::~LinkedCode() {
  const std::scoped_lock lock(linked().mutex);
  const auto found = linked().by_name.find(name_);
  if (--found->second.users > 0) return;
  linked().by_name.erase(found);
  // The session would keep the name of every kernel that it has ever seen.
  if (++linked().unloaded % 256 == 0) {
    LLVMOrcSymbolStringPoolClearDeadEntries(
        LLVMOrcExecutionSessionGetSymbolStringPool(LLVMOrcLLJITGetExecutionSession(session())));
  }
}

std::size_t code_size(const std::string& object, const std::string& name) {
  const Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer> buffer(
      LLVMCreateMemoryBufferWithMemoryRange(object.data(), object.size(), "", 0));
  char* message = nullptr;
  const Owned<LLVMBinaryRef, LLVMDisposeBinary> binary(
      LLVMCreateBinary(buffer.get(), nullptr, &message));
  ensure(binary != nullptr, "an object that has been linked to be readable");
  const Owned<LLVMSymbolIteratorRef, LLVMDisposeSymbolIterator> symbol(
      LLVMObjectFileCopySymbolIterator(binary.get()));
  std::size_t bytes = 0;
  for (; LLVMObjectFileIsSymbolIteratorAtEnd(binary.get(), symbol.get()) == 0;
       LLVMMoveToNextSymbol(symbol.get())) {
    if (name == LLVMGetSymbolName(symbol.get()))
      bytes = std::max<std::size_t>(bytes, LLVMGetSymbolSize(symbol.get()));
  }
  return bytes;
}

}  // namespace ingot::cpu

#include "backends/cpu/exporter.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Linker.h>

#include <llvm-c/Comdat.h>
#include <algorithm>
#include <mutex>

#include "backends/cpu/compiler.h"
#include "backends/cpu/emitter.h"
#include "backends/cpu/targets.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

// See "backends/cpu/exported/bitcode.bzl".
#define INGOT_DECLARE(name) extern "C" const char ingot_##name[], ingot_##name##_end[];
INGOT_DECLARE(driver_for_x86)
INGOT_DECLARE(driver_for_aarch64)
INGOT_DECLARE(math_for_x86)
INGOT_DECLARE(math_for_aarch64)
INGOT_DECLARE(products_for_x86)
#define INGOT_BITCODE(name) std::string_view(ingot_##name, ingot_##name##_end)

namespace ingot::cpu {
namespace {

using runtime::Shipment;
using Buffer = Owned<LLVMMemoryBufferRef, LLVMDisposeMemoryBuffer>;

/// It only shapes the tiles of products.
constexpr int assumed_processors = 8;

Isa isa_of(const Shipment::Version& version) {
  return static_cast<Isa>(std::ranges::find(isa_names, version.instructions) - isa_names.begin());
}

// Nothing is known of the caches, and there are no libraries.
std::vector<Shipment::Version> versions_for(const std::string& machine) {
  if (machine != "x86" && machine != "aarch64")
    fail<ArgumentError>("export: the target is x86 or aarch64, not '{}'", machine);
  if (machine == "aarch64" && initialise_aarch64 == nullptr)
    fail<DeviceError>("export: the library has no AArch64 compiler; use the command, or Python");
  std::vector<Shipment::Version> versions;
  for (const Isa isa : {Isa::sse42, Isa::avx2, Isa::avx512, Isa::neon}) {
    jit::Target target = target_for(isa);
    target.processors = assumed_processors;
    target.cache_bytes = 0;
    target.library_for = [](jit::Procedure) { return std::string(); };
    if (target.name == machine)
      versions.push_back({std::string(isa_names[static_cast<int>(isa)]), target});
  }
  return versions;
}

Machine machine_for(bool is_x86) {
  static std::array<std::once_flag, 2> once;
  initialise_llvm();
  // The x86 driver asks the processor in assembly.
  std::call_once(once[is_x86], is_x86 ? LLVMInitializeX86AsmParser : initialise_aarch64);
  return Machine(LLVMCreateTargetMachine(LLVMGetTargetFromName(is_x86 ? "x86-64" : "aarch64"),
                                         is_x86 ? x86_triple : "aarch64-unknown-linux-gnu",
                                         is_x86 ? "x86-64" : "generic", "", LLVMCodeGenLevelDefault,
                                         LLVMRelocPIC, LLVMCodeModelSmall));
}

/// A function of such a name would take the library's place in the whole program.
bool is_in_c_library(const std::string& name) {
  static void* const with_libc = dlopen(LIBM_SO, RTLD_LAZY);
  return with_libc != nullptr && dlsym(with_libc, name.c_str()) != nullptr;
}

class Packer {
 public:
  explicit Packer(const Shipment& shipment)
      : shipment_(shipment),
        is_x86_(shipment.machine == "x86"),
        machine_(machine_for(is_x86_)),
        context_(LLVMContextCreate()),
        module_(LLVMModuleCreateWithNameInContext(shipment.name.c_str(), context_.get())),
        builder_(LLVMCreateBuilderInContext(context_.get())),
        pointer_(LLVMPointerTypeInContext(context_.get(), 0)),
        word_(LLVMInt64TypeInContext(context_.get())),
        integer_(LLVMInt32TypeInContext(context_.get())) {
    describe_machine(module_.get(), machine_.get());
  }

  std::string run() {
    link(is_x86_ ? INGOT_BITCODE(driver_for_x86) : INGOT_BITCODE(driver_for_aarch64));
    link(is_x86_ ? INGOT_BITCODE(math_for_x86) : INGOT_BITCODE(math_for_aarch64));
    Llvm function = describe_function();
    if (has_products_) link(INGOT_BITCODE(products_for_x86));
    for (Llvm each = LLVMGetFirstFunction(module_.get()); each != nullptr;
         each = LLVMGetNextFunction(each))
      hide(each);
    for (Llvm each = LLVMGetFirstGlobal(module_.get()); each != nullptr;
         each = LLVMGetNextGlobal(each))
      hide(each);
    define_entries(function);
    return finish(module_.get(), machine_.get(),
                  fmt::format("globaldce,{},mergefunc", kernel_passes).c_str(), Output::object);
  }

 private:
  void link(std::string_view bitcode) {
    const Buffer buffer(
        LLVMCreateMemoryBufferWithMemoryRange(bitcode.data(), bitcode.size(), "", 0));
    LLVMModuleRef part = nullptr;
    ensure(LLVMParseBitcodeInContext2(context_.get(), buffer.get(), &part) == 0,
           "our own bitcode to be readable");
    describe_machine(part, machine_.get());
    ensure(LLVMLinkModules2(module_.get(), part) == 0, "our own bitcode to link");
  }

  static void hide(Llvm global) {
    if (LLVMIsDeclaration(global) != 0 || LLVMGetLinkage(global) == LLVMPrivateLinkage) return;
    LLVMSetVisibility(global, LLVMDefaultVisibility);
    LLVMSetLinkage(global, LLVMInternalLinkage);
    LLVMSetComdat(global, nullptr);
  }

  Llvm constant(Llvm value, unsigned alignment = 8) {
    Llvm global = LLVMAddGlobal(module_.get(), LLVMTypeOf(value), "data");
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, 1);
    LLVMSetAlignment(global, alignment);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    return global;
  }
  Llvm bytes(const std::string& text, unsigned alignment) {
    return constant(LLVMConstStringInContext2(context_.get(), text.data(), text.size(), 1),
                    alignment);
  }
  Llvm list(std::vector<Llvm> pointers) {
    return constant(LLVMConstArray2(pointer_, pointers.data(), pointers.size()));
  }

  Llvm add_kernel(const jit::Kernel& kernel, Isa isa, std::size_t number) {
    const std::string name =
        fmt::format("{}.{}.{}", shipment_.name, isa_names[static_cast<int>(isa)], number);
    Ir ir(name);
    describe_machine(ir.module(), machine_.get());
    emit_kernel(ir, kernel, isa);
    LLVMAddTargetDependentFunctionAttr(ir.function(), "target-cpu",
                                       llvm_processors[static_cast<int>(isa)]);
    verify(ir.module());
    const Buffer bitcode(LLVMWriteBitcodeToMemoryBuffer(ir.module()));
    link({LLVMGetBufferStart(bitcode.get()), LLVMGetBufferSize(bitcode.get())});
    has_products_ |=
        std::ranges::count(kernel.values, jit::Code::product, &jit::Instruction::code) > 0;
    return LLVMGetNamedFunction(module_.get(), name.c_str());
  }

  /// The driver's `Function`.
  Llvm describe_function() {
    std::vector<Llvm> fields(6, LLVMConstNull(pointer_));
    for (const Shipment::Version& version : shipment_.versions) {
      const Isa isa = isa_of(version);
      std::vector<Llvm> kernels;
      kernels.reserve(version.kernels.size());
      for (const jit::Kernel& kernel : version.kernels)
        kernels.push_back(add_kernel(kernel, isa, kernels.size()));
      const std::size_t level = is_x86_ ? static_cast<int>(isa) : 0;
      fields[2 * level] = bytes(version.table, 1);
      fields[2 * level + 1] = list(kernels);
    }
    std::vector<Llvm> constants;
    constants.reserve(shipment_.constants.size());
    for (const std::string& each : shipment_.constants) constants.push_back(bytes(each, 64));
    fields.push_back(list(constants));
    return list(fields);
  }

  /// Starts a public function, and gives its parameters.
  std::vector<Llvm> start(const std::string& name, LLVMTypeRef result,
                          std::vector<LLVMTypeRef> types) {
    if (LLVMGetNamedFunction(module_.get(), name.c_str()) != nullptr || is_in_c_library(name))
      fail<ArgumentError>(
          "export: the name '{}' is taken by a function of the C library, or of the object's own; "
          "choose another",
          name);
    Llvm function = LLVMAddFunction(module_.get(), name.c_str(),
                                    LLVMFunctionType(result, types.data(), types.size(), 0));
    LLVMPositionBuilderAtEnd(builder_.get(),
                             LLVMAppendBasicBlockInContext(context_.get(), function, ""));
    std::vector<Llvm> parameters(types.size());
    LLVMGetParams(function, parameters.data());
    return parameters;
  }

  /// Puts each in a word of its own on the stack.
  Llvm spill(std::span<const Llvm> values) {
    Llvm words = LLVMBuildAlloca(builder_.get(), LLVMArrayType2(word_, values.size() + 1), "");
    for (unsigned k = 0; Llvm value : values) {
      Llvm place = LLVMConstInt(word_, k++, 0);
      LLVMBuildStore(builder_.get(), value,
                     LLVMBuildGEP2(builder_.get(), word_, words, &place, 1, ""));
    }
    return words;
  }

  void end_with(const char* callee, std::vector<Llvm> operands) {
    Llvm function = LLVMGetNamedFunction(module_.get(), callee);
    LLVMBuildRet(builder_.get(), LLVMBuildCall2(builder_.get(), LLVMGlobalGetValueType(function),
                                                function, operands.data(), operands.size(), ""));
  }

  [[nodiscard]] LLVMTypeRef type_of(std::optional<DType> number) const {
    if (!number) return pointer_;
    if (jit::is_integer(*number)) return jit::bytes_of(*number) == 4 ? integer_ : word_;
    return *number == float32 ? LLVMFloatTypeInContext(context_.get())
                              : LLVMDoubleTypeInContext(context_.get());
  }

  /// As "dsl/export/header.cc" declares them.
  void define_entries(Llvm function) {
    const std::size_t results = shipment_.results;
    const std::size_t sizes = shipment_.sizes;
    std::vector<LLVMTypeRef> types(results, pointer_);
    for (const std::optional<DType> number : shipment_.arguments) types.push_back(type_of(number));
    types.insert(types.end(), sizes, word_);
    types.insert(types.end(), {pointer_, word_, pointer_});
    std::vector<Llvm> given = start(shipment_.name, integer_, types);
    std::vector<Llvm> pointers;
    for (const std::optional<DType> number : shipment_.arguments) {
      Llvm value = given[results + pointers.size()];
      pointers.push_back(number ? spill({&value, 1}) : value);
    }
    pointers.insert(pointers.end(), given.begin(), given.begin() + shipment_.results);
    const auto last = std::span(given).last(sizes + 3);
    end_with("ingot_exported_run", {function, spill(last.first(sizes)), spill(pointers),
                                    last[sizes], last[sizes + 1], last[sizes + 2]});

    types.assign(sizes, word_);
    types.push_back(integer_);
    given = start(shipment_.name + "_scratch_bytes", word_, types);
    end_with("ingot_exported_scratch_bytes",
             {function, spill(std::span(given).first(sizes)), given[sizes]});

    types.push_back(integer_);
    given = start(shipment_.name + "_extent", word_, types);
    end_with("ingot_exported_extent",
             {function, spill(std::span(given).first(sizes)), given[sizes], given[sizes + 1]});
  }

  const Shipment& shipment_;
  bool is_x86_;
  bool has_products_ = false;
  Machine machine_;
  Owned<LLVMContextRef, LLVMContextDispose> context_;
  Owned<LLVMModuleRef, LLVMDisposeModule> module_;
  Owned<LLVMBuilderRef, LLVMDisposeBuilder> builder_;
  LLVMTypeRef pointer_;
  LLVMTypeRef word_;
  LLVMTypeRef integer_;
};

}  // namespace

constinit const runtime::Exporter exporter = {
    versions_for, [](const Shipment& shipment) { return Packer(shipment).run(); }};

}  // namespace ingot::cpu

#include "backends/cpu/ir.h"

#include <algorithm>

#include "jit/kernel/kernel.h"
#include "jit/support/types.h"

// LLVM's handles hide that these functions change the module.
// NOLINTBEGIN(readability-make-member-function-const)
namespace ingot::cpu {

Ir::Ir(const std::string& name)
    : context_(LLVMContextCreate()),
      module_(LLVMModuleCreateWithNameInContext(name.c_str(), context_.get())),
      builder_(LLVMCreateBuilderInContext(context_.get())) {
  LLVMTypeRef parameters[] = {pointer_type(), type(int64), type(int64), pointer_type()};
  function_ =
      LLVMAddFunction(module(), name.c_str(),
                      LLVMFunctionType(LLVMVoidTypeInContext(context_.get()), parameters, 4, 0));
  for (unsigned k = 0;
       const std::string_view parameter : {"arguments", "begin", "end", "scratch"}) {
    LLVMSetValueName2(LLVMGetParam(function_, k++), parameter.data(), parameter.size());
  }
  const std::string_view no_unwind = "nounwind";
  const unsigned kind = LLVMGetEnumAttributeKindForName(no_unwind.data(), no_unwind.size());
  LLVMAddAttributeAtIndex(function_, LLVMAttributeFunctionIndex,
                          LLVMCreateEnumAttribute(context_.get(), kind, 0));
  LLVMPositionBuilderAtEnd(builder(), new_block("entry"));
}

LLVMTypeRef Ir::type(DType dtype, int lanes) const {
  if (lanes > 0) return LLVMVectorType(type(dtype), lanes);
  if (dtype == float32) return LLVMFloatTypeInContext(context_.get());
  if (dtype == float64) return LLVMDoubleTypeInContext(context_.get());
  return LLVMIntTypeInContext(context_.get(), dtype == bool_ ? 1 : jit::bits_of(dtype));
}

LLVMTypeRef Ir::pointer_type() const { return LLVMPointerTypeInContext(context_.get(), 0); }

LLVMTypeRef Ir::half_type(int lanes) const {
  LLVMTypeRef half = LLVMHalfTypeInContext(context_.get());
  return lanes > 0 ? LLVMVectorType(half, lanes) : half;
}

int Ir::lanes_of(Llvm value) {
  LLVMTypeRef own = LLVMTypeOf(value);
  return LLVMGetTypeKind(own) == LLVMVectorTypeKind ? static_cast<int>(LLVMGetVectorSize(own)) : 0;
}

Llvm Ir::constant(DType dtype, std::uint64_t bits) const {
  if (dtype == bool_) return LLVMConstInt(type(bool_), bits != 0, 0);
  const DType whole = jit::integer_type(jit::bytes_of(dtype), false);
  return LLVMConstBitCast(LLVMConstInt(type(whole), bits & jit::highest(whole), 0), type(dtype));
}

Llvm Ir::lane_numbers(DType dtype, int lanes) const {
  std::vector<Llvm> numbers(lanes);
  for (int lane = 0; lane < lanes; ++lane) numbers[lane] = constant(dtype, lane);
  return LLVMConstVector(numbers.data(), lanes);
}

Llvm Ir::binary(LLVMOpcode opcode, Llvm a, Llvm b) {
  return LLVMBuildBinOp(builder(), opcode, a, b, "");
}

Llvm Ir::compare(LLVMIntPredicate predicate, Llvm a, Llvm b) {
  return LLVMBuildICmp(builder(), predicate, a, b, "");
}

Llvm Ir::select(Llvm condition, Llvm a, Llvm b) {
  return LLVMBuildSelect(builder(), condition, a, b, "");
}

Llvm Ir::cast(LLVMOpcode opcode, Llvm value, LLVMTypeRef to) {
  return LLVMBuildCast(builder(), opcode, value, to, "");
}

Llvm Ir::convert(Llvm x, DType from, DType to) {
  LLVMTypeRef wanted = type(to, lanes_of(x));
  if (jit::is_float(from) && jit::is_float(to)) return LLVMBuildFPCast(builder(), x, wanted, "");
  if (jit::is_float(to)) return cast(jit::is_signed(from) ? LLVMSIToFP : LLVMUIToFP, x, wanted);
  if (!jit::is_float(from))
    return LLVMBuildIntCast2(builder(), x, wanted, jit::is_signed(from), "");
  // A lane whose value is unused may be out of range, and its poison must not reach a branch.
  return LLVMBuildFreeze(builder(), cast(jit::is_signed(to) ? LLVMFPToSI : LLVMFPToUI, x, wanted),
                         "");
}

Llvm Ir::number(DType dtype, int lanes, double value) {
  return splat(LLVMConstReal(type(dtype), value), lanes);
}

Llvm Ir::to_bytes(Llvm bools) { return cast(LLVMSExt, bools, type(int8, lanes_of(bools))); }

Llvm Ir::to_bools(Llvm bytes) {
  return compare(LLVMIntSLT, bytes, LLVMConstNull(LLVMTypeOf(bytes)));
}

Llvm Ir::splat(Llvm scalar, int lanes) {
  if (LLVMTypeOf(scalar) == type(bool_)) return to_bools(splat(to_bytes(scalar), lanes));
  Llvm empty = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), lanes));
  return shuffle(LLVMBuildInsertElement(builder(), empty, scalar, index(0), ""), nullptr, lanes,
                 [](int) { return 0; });
}

Llvm Ir::extract(Llvm vector, Llvm lane) {
  return LLVMBuildExtractElement(builder(), vector, lane, "");
}

Llvm Ir::shuffle(Llvm a, Llvm b, int lanes, const std::function<int(int)>& source) {
  if (b == nullptr) b = LLVMGetPoison(LLVMTypeOf(a));
  const int first = lanes_of(a);
  const int second = lanes_of(b);
  if (second < first) b = shuffle(b, nullptr, first, [&](int k) { return std::min(k, second); });
  std::vector<Llvm> mask(lanes);
  for (int lane = 0; lane < lanes; ++lane) mask[lane] = constant(int32, source(lane));
  return LLVMBuildShuffleVector(builder(), a, b, LLVMConstVector(mask.data(), lanes), "");
}

Llvm Ir::any(Llvm mask) {
  LLVMTypeRef packed = LLVMIntTypeInContext(context_.get(), lanes_of(mask));
  return compare(LLVMIntNE, cast(LLVMBitCast, mask, packed), LLVMConstNull(packed));
}

Llvm Ir::intrinsic(std::string_view name, std::vector<LLVMTypeRef> overloads,
                   std::vector<Llvm> operands) {
  Llvm callee =
      LLVMGetIntrinsicDeclaration(module(), LLVMLookupIntrinsicID(name.data(), name.size()),
                                  overloads.data(), overloads.size());
  return LLVMBuildCall2(builder(), LLVMGlobalGetValueType(callee), callee, operands.data(),
                        operands.size(), "");
}

Llvm Ir::call(const std::string& name, std::vector<Llvm> operands, LLVMTypeRef result) {
  if (result == nullptr) result = LLVMVoidTypeInContext(context_.get());
  std::vector<LLVMTypeRef> types(operands.size());
  std::ranges::transform(operands, types.begin(), LLVMTypeOf);
  LLVMTypeRef signature = LLVMFunctionType(result, types.data(), types.size(), 0);
  Llvm callee = LLVMGetNamedFunction(module(), name.c_str());
  if (callee == nullptr) callee = LLVMAddFunction(module(), name.c_str(), signature);
  return LLVMBuildCall2(builder(), signature, callee, operands.data(), operands.size(), "");
}

Llvm Ir::variable(LLVMTypeRef type) {
  Llvm place = nullptr;
  at_end_of(LLVMGetEntryBasicBlock(function_),
            [&] { place = LLVMBuildAlloca(builder(), type, ""); });
  LLVMSetAlignment(place, 64);
  return place;
}

Llvm Ir::variable(Llvm initial) {
  Llvm place = variable(LLVMTypeOf(initial));
  set(place, initial);
  return place;
}

Llvm Ir::get(Llvm variable) { return load(LLVMGetAllocatedType(variable), variable, 64); }

void Ir::set(Llvm variable, Llvm value) { store(value, variable, 64); }

Llvm Ir::offset(DType element, Llvm pointer, Llvm count) {
  return LLVMBuildGEP2(builder(), type(jit::stored_type(element)), pointer, &count, 1, "");
}

Llvm Ir::load(LLVMTypeRef type, Llvm pointer, int alignment) {
  Llvm value = LLVMBuildLoad2(builder(), type, pointer, "");
  LLVMSetAlignment(value, alignment);
  return value;
}

Llvm Ir::store(Llvm value, Llvm pointer, int alignment) {
  Llvm instruction = LLVMBuildStore(builder(), value, pointer);
  LLVMSetAlignment(instruction, alignment);
  return instruction;
}

void Ir::annotate(Llvm instruction, std::string_view kind, std::vector<Llvm> operands) {
  std::vector<LLVMMetadataRef> items(operands.size());
  std::ranges::transform(operands, items.begin(), LLVMValueAsMetadata);
  LLVMMetadataRef node = LLVMMDNodeInContext2(context_.get(), items.data(), items.size());
  LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(context_.get(), kind.data(), kind.size()),
                  LLVMMetadataAsValue(context_.get(), node));
}

LLVMBasicBlockRef Ir::new_block(const char* name) {
  return LLVMAppendBasicBlockInContext(context_.get(), function_, name);
}

LLVMBasicBlockRef Ir::block() const { return LLVMGetInsertBlock(builder()); }

void Ir::at_end_of(LLVMBasicBlockRef earlier, const Block& emit) {
  LLVMBasicBlockRef present = block();
  LLVMPositionBuilder(builder(), earlier, LLVMGetBasicBlockTerminator(earlier));
  emit();
  LLVMPositionBuilderAtEnd(builder(), present);
}

void Ir::if_then(Llvm condition, const Block& body, Odds odds) {
  LLVMBasicBlockRef then = new_block(odds == Odds::rare ? "rare" : "then");
  LLVMBasicBlockRef after = new_block("after");
  Llvm branch = LLVMBuildCondBr(builder(), condition, then, after);
  if (odds == Odds::rare) {
    const std::string_view label = "branch_weights";
    LLVMMetadataRef text = LLVMMDStringInContext2(context_.get(), label.data(), label.size());
    annotate(
        branch, "prof",
        {LLVMMetadataAsValue(context_.get(), text), constant(int32, 1), constant(int32, 2000)});
  }
  LLVMPositionBuilderAtEnd(builder(), then);
  body();
  LLVMBuildBr(builder(), after);
  LLVMMoveBasicBlockAfter(after, block());
  LLVMPositionBuilderAtEnd(builder(), after);
}

void Ir::return_if(Llvm condition) {
  LLVMBasicBlockRef leave = new_block("leave");
  LLVMBasicBlockRef after = new_block("after");
  LLVMBuildCondBr(builder(), condition, leave, after);
  LLVMPositionBuilderAtEnd(builder(), leave);
  LLVMBuildRetVoid(builder());
  LLVMPositionBuilderAtEnd(builder(), after);
}

void Ir::do_while(const std::function<Llvm()>& body) {
  LLVMBasicBlockRef top = new_block("loop");
  LLVMBuildBr(builder(), top);
  LLVMPositionBuilderAtEnd(builder(), top);
  Llvm again = body();
  LLVMBasicBlockRef after = new_block("done");
  LLVMBuildCondBr(builder(), again, top, after);
  LLVMPositionBuilderAtEnd(builder(), after);
}

void Ir::count(Llvm begin, Llvm end, const std::function<void(Llvm)>& body) {
  Llvm counter = variable(begin);
  do_while([&] {
    Llvm now = get(counter);
    body(now);
    Llvm next = add(now, index(1));
    set(counter, next);
    return compare(LLVMIntSLT, next, end);
  });
}

}  // namespace ingot::cpu
// NOLINTEND(readability-make-member-function-const)

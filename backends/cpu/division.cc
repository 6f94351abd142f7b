#include "backends/cpu/division.h"

#include "backends/cpu/small_words.h"
#include "jit/support/types.h"

namespace ingot::cpu {
namespace {

class Division {
 public:
  Division(Ir& ir, DType type, int lanes) : ir_(ir), type_(type), lanes_(lanes) {}

  Llvm of_bytes(Llvm a, Llvm b) {
    const auto size = [&](Llvm x, DType to) {
      return cast(LLVMZExt, has_sign() ? ir_.select(is_negative(x), negated(x), x) : x, to);
    };
    Llvm share = ir_.binary(LLVMFDiv, number(float32, UINT16_MAX),
                            cast(LLVMSIToFP, size(b, int32), float32));
    Llvm factor = cast(LLVMTrunc, ir_.convert(share, float32, int32), uint16);
    Llvm product = ir_.multiply(cast(LLVMZExt, ir_.add(size(a, uint16), all(uint16, 1)), uint32),
                                cast(LLVMZExt, factor, uint32));
    Llvm high = cast(LLVMTrunc, ir_.binary(LLVMLShr, product, all(uint32, 16)), uint16);
    Llvm result = cast(LLVMTrunc, high, type_);
    if (!has_sign()) return result;
    return ir_.select(is_negative(ir_.binary(LLVMXor, a, b)), negated(result), result);
  }

  /// Of 16 or 32 bits.
  Llvm through_floats(Llvm a, Llvm b) {
    const DType wide = jit::bytes_of(type_) == 4 ? float64 : float32;
    const DType whole = type_ == uint32 ? uint32 : int32;
    Llvm near = near_quotient(ir_.convert(a, type_, wide), ir_.convert(b, type_, wide), wide);
    return ir_.convert(ir_.convert(near, wide, whole), whole, type_);
  }

  /// If any lane is no small word, they are all divided one by one.
  Llvm of_words(Llvm a, Llvm b) {
    constexpr std::uint64_t limit = small_word_limit;
    Llvm shift = number(float64, small_word_shift);
    Llvm shift_bits = cast(LLVMBitCast, shift, type_);
    const auto to_float = [&](Llvm x) {
      return ir_.binary(LLVMFSub, cast(LLVMBitCast, ir_.add(x, shift_bits), float64), shift);
    };
    Llvm near = near_quotient(to_float(a), to_float(b), float64);
    Llvm whole =
        ir_.binary(LLVMFAdd, ir_.intrinsic("llvm.trunc", {LLVMTypeOf(near)}, {near}), shift);
    Llvm result = ir_.variable(ir_.subtract(cast(LLVMBitCast, whole, type_), shift_bits));

    const auto raised = [&](Llvm x) { return has_sign() ? ir_.add(x, all(type_, limit)) : x; };
    Llvm high =
        ir_.binary(LLVMAnd, ir_.binary(LLVMOr, raised(a), raised(b)), all(type_, -2 * limit));
    ir_.if_then(ir_.any(ir_.compare(LLVMIntNE, high, all(type_, 0))),
                [&] { ir_.set(result, one_by_one(a, b)); });
    return ir_.get(result);
  }

  Llvm one_by_one(Llvm a, Llvm b) { return ir_.binary(has_sign() ? LLVMSDiv : LLVMUDiv, a, b); }

 private:
  [[nodiscard]] bool has_sign() const { return jit::is_signed(type_); }
  Llvm all(DType type, std::uint64_t bits) { return ir_.splat(ir_.constant(type, bits), lanes_); }
  Llvm number(DType type, double x) { return ir_.number(type, lanes_, x); }
  Llvm cast(LLVMOpcode opcode, Llvm x, DType to) {
    return ir_.cast(opcode, x, ir_.type(to, lanes_));
  }
  Llvm is_negative(Llvm x) { return ir_.compare(LLVMIntSLT, x, all(type_, 0)); }
  Llvm negated(Llvm x) { return ir_.subtract(all(type_, 0), x); }

  Llvm near_quotient(Llvm a, Llvm b, DType type) {
    Llvm half = number(type, 0.5);
    if (has_sign()) half = ir_.intrinsic("llvm.copysign", {LLVMTypeOf(a)}, {half, a});
    Llvm inverse = ir_.binary(LLVMFDiv, number(type, 1), b);
    return ir_.binary(LLVMFMul, ir_.binary(LLVMFAdd, a, half), inverse);
  }

  Ir& ir_;
  DType type_;
  int lanes_;
};

}  // namespace

Llvm quotient(Ir& ir, DType type, Llvm a, Llvm b) {
  Division division(ir, type, Ir::lanes_of(a));
  if (Ir::lanes_of(a) == 0) return division.one_by_one(a, b);
  if (jit::bytes_of(type) == 1) return division.of_bytes(a, b);
  return jit::bytes_of(type) == 8 ? division.of_words(a, b) : division.through_floats(a, b);
}

}  // namespace ingot::cpu

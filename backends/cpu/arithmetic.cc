#include "backends/cpu/arithmetic.h"

#include <algorithm>
#include <bit>

#include "backends/cpu/division.h"
#include "jit/kernel/kernel.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::cpu {
namespace {

using jit::Op;

Llvm call_library(Ir& ir, const std::string& symbol, std::span<const Llvm> x) {
  Llvm result = ir.variable(LLVMTypeOf(x[0]));
  std::vector<Llvm> arguments = {result};
  for (Llvm operand : x) arguments.push_back(ir.variable(operand));
  arguments.resize(4, LLVMConstNull(ir.pointer_type()));
  arguments.push_back(ir.constant(int32, std::max(Ir::lanes_of(x[0]), 1)));
  ir.call(symbol, arguments);
  return ir.get(result);
}

Llvm intrinsic(Ir& ir, std::string_view name, std::span<const Llvm> x) {
  return ir.intrinsic(name, {LLVMTypeOf(x[0])}, {x.begin(), x.end()});
}

/// AVX2 converts only 32-bit integers. Both halves convert exactly, so their sum rounds once.
Llvm int64_to_float64(Ir& ir, Llvm x) {
  const int lanes = Ir::lanes_of(x);
  const auto all = [&](std::uint64_t bits) { return ir.splat(ir.constant(int64, bits), lanes); };
  // In the low bits of 2^52 or 2^84, a half is already a float. The high one is offset by 2^31.
  const auto in_bits_of = [&](double power, Llvm half) {
    return ir.cast(LLVMBitCast, ir.binary(LLVMXor, half, all(std::bit_cast<std::uint64_t>(power))),
                   ir.type(float64, lanes));
  };
  Llvm low = in_bits_of(0x1p52, ir.binary(LLVMAnd, x, all(UINT32_MAX)));
  Llvm high = in_bits_of(0x1p84 + 0x1p63, ir.binary(LLVMLShr, x, all(32)));
  return ir.binary(LLVMFAdd,
                   ir.binary(LLVMFSub, high, ir.number(float64, lanes, 0x1p84 + 0x1p63 + 0x1p52)),
                   low);
}

Llvm on_floats(Ir& ir, Op op, std::span<const Llvm> x) {
  const auto compare = [&](LLVMRealPredicate predicate, Llvm b) {
    return LLVMBuildFCmp(ir.builder(), predicate, x[0], b, "");
  };
  switch (op) {
    case Op::add: return ir.binary(LLVMFAdd, x[0], x[1]);
    case Op::subtract: return ir.binary(LLVMFSub, x[0], x[1]);
    case Op::multiply: return ir.binary(LLVMFMul, x[0], x[1]);
    case Op::divide: return ir.binary(LLVMFDiv, x[0], x[1]);
    case Op::negative: return LLVMBuildFNeg(ir.builder(), x[0], "");
    case Op::fma: return intrinsic(ir, "llvm.fma", x);
    case Op::abs: return intrinsic(ir, "llvm.fabs", x);
    case Op::sqrt: return intrinsic(ir, "llvm.sqrt", x);
    case Op::copysign: return intrinsic(ir, "llvm.copysign", x);
    case Op::ceil: return intrinsic(ir, "llvm.ceil", x);
    case Op::floor: return intrinsic(ir, "llvm.floor", x);
    case Op::round: return intrinsic(ir, "llvm.roundeven", x);
    case Op::trunc: return intrinsic(ir, "llvm.trunc", x);
    case Op::minimum:
    case Op::maximum: {
      // The inner select is x86's own min or max. It keeps the first operand on a tie or a NaN.
      Llvm second_wins = compare(op == Op::minimum ? LLVMRealOGT : LLVMRealOLT, x[1]);
      Llvm second_is_nan = LLVMBuildFCmp(ir.builder(), LLVMRealUNO, x[1], x[1], "");
      return ir.select(second_is_nan, x[1], ir.select(second_wins, x[1], x[0]));
    }
    case Op::equal: return compare(LLVMRealOEQ, x[1]);
    case Op::not_equal: return compare(LLVMRealUNE, x[1]);
    case Op::less: return compare(LLVMRealOLT, x[1]);
    case Op::less_equal: return compare(LLVMRealOLE, x[1]);
    case Op::greater: return compare(LLVMRealOGT, x[1]);
    case Op::greater_equal: return compare(LLVMRealOGE, x[1]);
    default: fail<InternalError>("internal error: x86 has no {} for floats", info(op).name);
  }
}

Llvm on_integers(Ir& ir, Op op, DType type, std::span<const Llvm> x) {
  const bool with_sign = jit::is_signed(type);
  switch (op) {
    case Op::add: return ir.add(x[0], x[1]);
    case Op::subtract: return ir.subtract(x[0], x[1]);
    case Op::multiply: return ir.multiply(x[0], x[1]);
    case Op::quotient: return quotient(ir, type, x[0], x[1]);
    case Op::modulo: return ir.subtract(x[0], ir.multiply(quotient(ir, type, x[0], x[1]), x[1]));
    case Op::negative: return LLVMBuildNeg(ir.builder(), x[0], "");
    case Op::abs:
      return ir.intrinsic("llvm.abs", {LLVMTypeOf(x[0])}, {x[0], ir.constant(bool_, 0)});
    case Op::minimum: return intrinsic(ir, with_sign ? "llvm.smin" : "llvm.umin", x);
    case Op::maximum: return intrinsic(ir, with_sign ? "llvm.smax" : "llvm.umax", x);
    case Op::bitwise_and: return ir.binary(LLVMAnd, x[0], x[1]);
    case Op::bitwise_or: return ir.binary(LLVMOr, x[0], x[1]);
    case Op::bitwise_xor: return ir.binary(LLVMXor, x[0], x[1]);
    case Op::bitwise_invert: return LLVMBuildNot(ir.builder(), x[0], "");
    case Op::shift_left: return ir.binary(LLVMShl, x[0], x[1]);
    case Op::shift_right: return ir.binary(with_sign ? LLVMAShr : LLVMLShr, x[0], x[1]);
    case Op::equal: return ir.compare(LLVMIntEQ, x[0], x[1]);
    case Op::not_equal: return ir.compare(LLVMIntNE, x[0], x[1]);
    case Op::less: return ir.compare(with_sign ? LLVMIntSLT : LLVMIntULT, x[0], x[1]);
    case Op::less_equal: return ir.compare(with_sign ? LLVMIntSLE : LLVMIntULE, x[0], x[1]);
    case Op::greater: return ir.compare(with_sign ? LLVMIntSGT : LLVMIntUGT, x[0], x[1]);
    case Op::greater_equal: return ir.compare(with_sign ? LLVMIntSGE : LLVMIntUGE, x[0], x[1]);
    default: fail<InternalError>("internal error: x86 has no {} for integers", info(op).name);
  }
}

}  // namespace

std::string library_symbol(Op op, DType type) {
  return fmt::format("ingot_{}_{}", info(op).name, to_string(type));
}

LibraryFunction* library_function(Op op, DType type) {
  switch (op) {
#define INGOT_CASE(row, ...) \
  case Op::row: return type == float32 ? ingot_##row##_float32 : ingot_##row##_float64;
    INGOT_LIBRARY_FUNCTIONS(INGOT_CASE)
#undef INGOT_CASE
    default: fail<InternalError>("internal error: {} is no library function", info(op).name);
  }
}

Llvm emit_op(Ir& ir, Isa isa, Op op, DType from, DType to, std::span<const Llvm> operands) {
  Llvm x = operands[0];
  const int lanes = Ir::lanes_of(x);
  switch (op) {
    case Op::select: return ir.select(x, operands[1], operands[2]);
    case Op::convert:
      if (from == int64 && to == float64 && lanes > 0 && isa < Isa::avx512)
        return int64_to_float64(ir, x);
      return ir.convert(x, from, to);
    case Op::bitcast: return ir.cast(LLVMBitCast, x, ir.type(to, lanes));
    case Op::from_half:
      return ir.cast(LLVMFPExt, ir.cast(LLVMBitCast, x, ir.half_type(lanes)), ir.type(to, lanes));
    case Op::to_half:
      return ir.cast(LLVMBitCast, ir.cast(LLVMFPTrunc, x, ir.half_type(lanes)), ir.type(to, lanes));
    default: break;
  }
  if (jit::is_library_function(op, from) || (op == Op::fma && isa == Isa::sse42)) {
    return call_library(ir, library_symbol(op, from), operands);
  }
  return jit::is_float(from) ? on_floats(ir, op, operands) : on_integers(ir, op, from, operands);
}

}  // namespace ingot::cpu

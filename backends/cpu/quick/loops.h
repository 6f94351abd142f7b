// The machine operations of kernel IR as loops over memory, compiled with the library for each
// instruction set. Each gives the bits that the emitter's code for it gives.
#pragma once

#include <ingot/dtype.h>

#include <cstdint>

#include "backends/cpu/isa.h"
#include "jit/support/op.h"

namespace ingot::cpu::quick {

/// Computes `count` elements. The result may lie exactly on an operand. A bool is a byte of 0 or 1.
using Loop = void (*)(void* out, const void* a, const void* b, const void* c, int count);

/// A bit for each operand that is one number for all elements. If all are, so is the result.
using Uniforms = unsigned;

/// For a primitive op whose last operand is of type `from`.
Loop find_loop(Isa isa, jit::Op op, DType from, DType to, Uniforms uniforms = 0);
/// False for an op that must be given each element of every operand, or else one element in all.
bool takes_uniforms(Isa isa, jit::Op op, DType from);

/// `a + k * b` for each element `k`, where both are uniform integers.
Loop find_ramp(Isa isa, DType type);
/// Turns any bytes of `a` into bools.
Loop find_truth(Isa isa);
/// `Code::lane_scan` of `a`.
Loop find_scan(jit::Op op, DType type);
/// See `RunningTotal`. `a` has the terms, `b` is the kernel's lanes as a uniform int64, and each of
/// so many lanes of `c` has the total so far, which it brings up to date.
Loop find_running_total(jit::Op op, DType type);
/// Takes an element of each of 2 or 3 operands in turn.
Loop find_interleaving(Isa isa, DType type, int parts);
/// Combines each element `k` of `a` into total `k % b` of `out`, where `b` is a uniform int64. Null
/// for an op that no reduction has.
Loop find_fold(Isa isa, jit::Op op, DType type);

/// See `Code::lane_reduce`. `b` is room for half of the lanes of `a`.
Loop find_total(Isa isa, jit::Op op, DType type);

/// See `Polynomial`. `a` is its start, `b` is x, and `c` has words: how many coefficients there
/// are, and then each.
Loop find_polynomial(Isa isa, DType type, bool is_in_pairs);

}  // namespace ingot::cpu::quick

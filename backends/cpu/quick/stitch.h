// Makes one loop of machine code from each run of a program's vector steps.
//
// A precompiled loop passes every value through the cache, and LLVM takes milliseconds. Stitching
// takes microseconds, and leaves in memory only what a run reads or gives to other steps:
//
//   r0 = the address of b0[%9]          r0 = the address of b0[%9]
//   r1 = multiply r0, r0                r2 = the address of b1[%9]
//   r2 = the address of b1[%9]          stitched, for each vector:
//   r3 = add r1, r2                       load r0, multiply, load r2, add, store r3
//
// A run may end with the steps that a lane loop carries, as in a sum or a search for a maximum. Its
// loop then goes round the carried registers: element k meets lane `k % lanes` of each. All else,
// such as loops and addresses, is still interpreted.
#pragma once

#include "backends/cpu/quick/frame.h"

namespace ingot::cpu::quick {

/// Puts each run in the body of a `stitched` step. What only a run uses then needs no register.
void gather_runs(Program& program, std::vector<Need>& needs);

/// Gives those steps their code, once the program is laid out. False if the system refuses
/// executable memory.
bool assemble_runs(Program& program, const std::vector<Need>& needs);

}  // namespace ingot::cpu::quick

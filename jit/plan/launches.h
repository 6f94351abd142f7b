// Turns each cluster into a launch. It lowers every schedule that is proposed for the cluster and
// keeps the cheapest, or it describes a call of a library.
//
//   cluster 1 over [1024]: %1 = exp(input0)   ->   launch 1: ingot_5f0c2a91, 1 group of 64 lanes
//                                                    reads 4096 bytes of input0
//                                                    writes 4096 bytes to result0
#pragma once

#include "jit/fusion/survey.h"
#include "jit/plan/plan.h"

namespace ingot::jit {

/// `earlier` may have the winners of a plan for other sizes, which spare lowering the losers.
Plan assemble_plan(const Fused& fused, const Winners& earlier);

}  // namespace ingot::jit

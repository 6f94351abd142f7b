// Helper functions through which work-items work together: across lanes, and by atomics.
// Each of these defines what it needs in the prelude, and returns the C that uses it.
#pragma once

#include <string>

#include "backends/c_family/prelude.h"
#include "jit/kernel/kernel.h"

namespace ingot::c_family {

/// The 8-byte words that the kernel's shared array `exchange` needs for `across_lanes`.
int exchange_words(const Dialect& dialect, int lanes);

/// A statement at which the lanes of a group wait for each other.
std::string barrier(const Dialect& dialect, int lanes);

/// Any of the codes from `lane_reduce` on, of `x`. Every lane must reach it. What `lane_before`
/// gives the first lane is left to the caller.
std::string across_lanes(Prelude& prelude, const jit::Instruction& instruction, int lanes,
                         const std::string& x);

/// A statement that combines `x` by `op` with what `pointer` points to, atomically.
std::string accumulate(Prelude& prelude, jit::Op op, const jit::BufferInfo& buffer,
                       const std::string& pointer, const std::string& x);

/// A statement that fills the fault buffer, unless another work-item has claimed it.
std::string report_fault(Prelude& prelude, const std::string& buffer, const std::string& index,
                         const std::string& tag);

}  // namespace ingot::c_family

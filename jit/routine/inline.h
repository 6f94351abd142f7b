// Writes a routine into a kernel.
//
// A cheap branch becomes selects, a short counted loop is unrolled, and the rest become `when` and
// `repeat` regions. Lanes that take no part in a region may still run it, so each loop and each
// check inside is told which lanes count.
#pragma once

#include <functional>
#include <vector>

#include "jit/kernel/builder.h"
#include "jit/routine/routine.h"
#include "jit/target/target.h"

namespace ingot::jit {

/// How the kernel reaches one of the routine's tables.
struct TableAccess {
  std::vector<std::int64_t> shape;
  /// The same, as parameters of the kernel, in int64.
  Values extents;
  /// The positions are in range.
  std::function<Value(const Values& positions)> load;
};

struct Inlined {
  Values outputs;
  /// The first check that failed, plus 1, as an int32 that is otherwise 0; and its index. Both are
  /// null if no check can fail.
  Value failed_check;
  Value failed_index;
};

Inlined inline_routine(Builder& builder, const Target& target, const Routine& routine,
                       const Values& inputs, const std::vector<TableAccess>& tables);

}  // namespace ingot::jit

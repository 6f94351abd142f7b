// A loop inside one kernel. Its body becomes a routine ("dsl/control/scalars.h"), which a `sweep`
// runs along the steps. Each element of a carried array is a variable, and so stays in a register.
// The members of a batch are the kernel's lanes, and each runs to its own end.
#pragma once

#include "dsl/control/loop.h"

namespace ingot::dsl {

class KernelLoop {
 public:
  /// Nothing unless the body suits a routine, and the device has kernels.
  static std::optional<KernelLoop> of(const Loop& loop, const std::optional<Batch>& batch);

  [[nodiscard]] Arrays run(const Arrays& operands) const;

 private:
  KernelLoop(const Loop& loop, std::optional<Batch> batch);
  [[nodiscard]] bool is_batched(std::size_t operand) const {
    return batch_ && batch_->is_batched[operand];
  }
  [[nodiscard]] bool is_table(std::size_t operand) const;
  /// For each element of an operand, an array along the steps and any members.
  [[nodiscard]] Arrays columns_of(const Array& x, std::size_t operand) const;

  const Loop& loop_;
  std::optional<Batch> batch_;
  jit::Routine routine_;
  std::vector<std::pair<DType, std::uint64_t>> numbers_;
  /// For each element of each result, the routine's output that has it.
  std::vector<std::vector<int>> outputs_;
};

}  // namespace ingot::dsl

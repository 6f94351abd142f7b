// The LLVM value of each kernel value. One that is uniform or stepped across the lanes stays a
// scalar, and becomes a vector only where something needs one.
#pragma once

#include <vector>

#include "backends/cpu/ir.h"
#include "jit/kernel/lanes.h"

namespace ingot::cpu {

class LaneValues {
 public:
  LaneValues(Ir& ir, const jit::Kernel& kernel)
      : ir_(ir),
        kernel_(kernel),
        forms_(jit::analyse_lanes(kernel)),
        entries_(kernel.values.size()) {}

  [[nodiscard]] const jit::LaneForm& form(jit::ValueId id) const { return forms_[id]; }
  [[nodiscard]] bool is_varying(jit::ValueId id) const {
    return forms_[id].kind == jit::LaneForm::Kind::varying;
  }

  /// A vector for a varying value, else the first lane's value. A stepped value has a `step` too.
  void define(jit::ValueId id, Llvm value, Llvm step = nullptr) {
    entries_[id] = {value, step, is_varying(id) ? value : nullptr, ir_.block()};
  }

  /// As it was defined.
  [[nodiscard]] Llvm operator[](jit::ValueId id) const { return entries_[id].value; }
  [[nodiscard]] Llvm step(jit::ValueId id) const {
    return entries_[id].step != nullptr ? entries_[id].step : ir_.constant(kernel_[id].type, 0);
  }

  /// Every lane's value. It is built beside the definition, and so outside the loops that use it.
  Llvm vector(jit::ValueId id) {
    Entry& entry = entries_[id];
    if (entry.vector != nullptr) return entry.vector;
    ir_.at_end_of(entry.block, [&] {
      entry.vector = ir_.splat(entry.value, kernel_.lanes);
      if (entry.step == nullptr) return;
      Llvm numbers = ir_.lane_numbers(kernel_[id].type, kernel_.lanes);
      entry.vector =
          ir_.add(entry.vector, ir_.multiply(ir_.splat(entry.step, kernel_.lanes), numbers));
    });
    return entry.vector;
  }

  bool in_lane_loop = false;
  /// That of the serial loop that was entered last.
  jit::ValueId row_counter = -1;
  /// In the last, partial step of a lane loop, the number of lanes in use. Otherwise null.
  Llvm active = nullptr;

  /// Which lanes are in use. Only while `active` is set.
  Llvm mask() {
    Llvm count = ir_.splat(ir_.cast(LLVMTrunc, active, ir_.type(int32)), kernel_.lanes);
    return ir_.compare(LLVMIntSLT, ir_.lane_numbers(int32, kernel_.lanes), count);
  }

 private:
  struct Entry {
    Llvm value = nullptr;
    Llvm step = nullptr;
    Llvm vector = nullptr;
    LLVMBasicBlockRef block = nullptr;
  };

  Ir& ir_;
  const jit::Kernel& kernel_;
  std::vector<jit::LaneForm> forms_;
  std::vector<Entry> entries_;
};

}  // namespace ingot::cpu

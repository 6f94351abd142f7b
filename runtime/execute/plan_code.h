// A plan with its kernels compiled, and without its IR.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jit/passes/checks.h"
#include "jit/plan/plan.h"
#include "jit/support/formulas.h"
#include "runtime/execute/kernel_device.h"

namespace ingot::runtime {

/// What all the shapes of a plan have in common.
struct PlanCode {
  struct Step {
    /// Null for a library call, which is bound for each shape.
    std::shared_ptr<CompiledKernel> kernel;
    std::string name;
    jit::Launch launch;
  };

  /// Consecutive kernels that the device may record as one.
  struct Batch {
    int first;
    int end;
    /// All that their arguments depend on.
    std::vector<int> slots = {};
    std::vector<int> scalars = {};
  };

  /// `formulas` is null unless the plan has sizes that vary.
  PlanCode(KernelDevice& device, const jit::Graph& written, jit::Plan plan,
           std::vector<std::shared_ptr<CompiledKernel>> kernels, jit::Formulas* formulas);

  KernelDevice& device;
  jit::Sizes slot_bytes;
  std::vector<jit::Sizes> result_strides;
  std::vector<Step> steps;
  std::vector<jit::Chain> chains;
  std::vector<Batch> batches;
  /// On the host, for each step: the end of the steps from it on that may run in any order.
  std::vector<int> independent_until;
  std::vector<int> overwritten_inputs;
  /// False if those held nothing before.
  bool overwrites;
  int fault_slot;
  std::map<std::int64_t, jit::FaultCause> fault_causes;
  /// Set if index checks may be deferred.
  std::optional<std::vector<jit::Lineage>> lineages;
  /// Faults are read after this launch, which comes before any that overwrites an input.
  const jit::Launch* last_check = nullptr;
  /// Until this launch starts nothing has been overwritten, so the plan can be given up.
  const jit::Launch* last_harmless = nullptr;
  /// Whether it has library calls or lifted functions, whose time nothing bounds.
  bool is_opaque;
  /// If it serves many shapes: the work after which one of them has earned a plan of its own.
  std::optional<std::int64_t> patience;
  Routines routines;
  /// False while it has kernels that are on the quick path.
  mutable std::atomic<bool> is_compiled;
};

}  // namespace ingot::runtime

// A plan with its kernels compiled, and without its IR.
#pragma once

#include <map>

#include "jit/plan.h"
#include "runtime/kernel_device.h"

namespace ingot::runtime {

class CompiledPlan final : public Executable {
 public:
  struct Step {
    std::shared_ptr<CompiledKernel> kernel;
    std::string name;
    jit::Launch launch;
  };

  CompiledPlan(Device& device, jit::Plan plan, std::vector<Step> steps);

  void run(const Arguments& arguments, Results& results) const override;
  void replay(const Replay& arguments) const override;
  [[nodiscard]] std::int64_t scratch_bytes() const override { return scratch_offsets_.back(); }

 private:
  /// `locate` finds a slot. `faults` is where the fault slot lies, if a launch has it.
  template <class Locate>
  void launch_all(const Locate& locate, std::span<const std::uint64_t> scalars, const Site& faults,
                  bool alone) const;

  template <class Locate>
  void run_chain(const jit::Chain& chain, const Locate& locate,
                 std::span<const std::uint64_t> scalars, bool alone) const;

  Device& device_;
  std::vector<std::int64_t> slot_bytes_;
  /// Where each of those slots starts in a replay's scratch, and where the last ends.
  std::vector<std::int64_t> scratch_offsets_ = {0};
  std::vector<std::vector<std::int64_t>> result_strides_;
  std::vector<Step> steps_;
  std::vector<jit::Chain> chains_;
  std::map<std::int64_t, std::string> faults_;
  /// Faults are read after this launch, which comes before any that overwrites an input.
  const jit::Launch* last_check_ = nullptr;
  /// Until this launch starts nothing has been overwritten, so the plan can be given up.
  const jit::Launch* last_harmless_ = nullptr;
};

}  // namespace ingot::runtime

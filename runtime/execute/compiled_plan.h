// A plan with its kernels compiled, and without its IR.
#pragma once

#include "jit/checks.h"
#include "jit/plan.h"
#include "runtime/kernel_device.h"
#include "runtime/recordings.h"
#include "runtime/verdicts.h"

namespace ingot::runtime {

class CompiledPlan final : public Executable {
 public:
  struct Step {
    std::shared_ptr<CompiledKernel> kernel;
    std::string name;
    jit::Launch launch;
  };

  CompiledPlan(KernelDevice& device, const jit::Graph& written, jit::Plan plan,
               std::vector<Step> steps);

  void run(const Arguments& arguments, Results& results) const override;
  void replay(const Replay& arguments) const override;
  [[nodiscard]] std::int64_t scratch_bytes() const override { return scratch_offsets_.back(); }

 private:
  /// Consecutive kernels that the device may record as one.
  struct Batch {
    int first;
    int end;
    /// All that their arguments depend on.
    std::vector<int> slots = {};
    std::vector<int> scalars = {};
    mutable Recordings::History history = {};
  };

  struct Manner {
    bool alone;
    /// Whether the index checks may still be queued on return.
    bool defers;
  };

  void find_batches();

  /// `locate_value` finds any slot but the fault buffer. The verdict is that of deferred checks.
  template <class Locate>
  std::shared_ptr<const Verdict> launch_all(const Locate& locate_value,
                                            std::span<const std::uint64_t> scalars,
                                            Manner manner) const;

  /// False if the kernels are to be launched one by one.
  template <class Locate>
  bool launch_recording(const Batch& batch, const Locate& locate,
                        std::span<const std::uint64_t> scalars) const;

  template <class Locate>
  void run_chain(const jit::Chain& chain, const Locate& locate,
                 std::span<const std::uint64_t> scalars, bool alone) const;

  /// `run` on a device that queues its work, once the memory is allocated.
  template <class Locate>
  void enqueue(const Locate& locate, const Arguments& arguments, const Results& results) const;
  void note_uses(const Arguments& arguments, const Results& results) const;
  void pass_on_verdicts(const Arguments& arguments, const Results& results,
                        const std::shared_ptr<const Verdict>& own) const;

  KernelDevice& device_;
  std::vector<std::int64_t> slot_bytes_;
  /// Where each of those slots starts in a replay's scratch, and where the last ends.
  std::vector<std::int64_t> scratch_offsets_ = {0};
  std::vector<std::vector<std::int64_t>> result_strides_;
  std::vector<Step> steps_;
  std::vector<jit::Chain> chains_;
  std::vector<Batch> batches_;
  std::vector<int> overwritten_inputs_;
  /// For `Device::expect_work`.
  std::int64_t weight_ = 0;
  int fault_slot_;
  std::shared_ptr<const FaultTexts> faults_;
  /// Set if index checks may be deferred.
  std::optional<std::vector<jit::Lineage>> lineages_;
  /// Faults are read after this launch, which comes before any that overwrites an input.
  const jit::Launch* last_check_ = nullptr;
  /// Until this launch starts nothing has been overwritten, so the plan can be given up.
  const jit::Launch* last_harmless_ = nullptr;
};

}  // namespace ingot::runtime

// Running a compiled plan.
#pragma once

#include <ingot/profile.h>
#include <ingot/settings.h>

#include <atomic>

#include "jit/passes/checks.h"
#include "jit/plan/plan.h"
#include "runtime/device/verdicts.h"
#include "runtime/execute/kernel_device.h"
#include "runtime/execute/plan_code.h"
#include "runtime/execute/recordings.h"

namespace ingot::runtime {

/// A plan's code at one shape.
class CompiledPlan final : public Resizable {
 public:
  /// `changes` is from `jit::Formulas::solve`.
  explicit CompiledPlan(std::shared_ptr<const PlanCode> code,
                        std::vector<std::int64_t> changes = {0});

  [[nodiscard]] std::shared_ptr<Resizable> copy() const override {
    return std::make_shared<CompiledPlan>(code_, changes_);
  }
  void resize(const std::vector<std::int64_t>& changes) override {
    changes_ = changes;
    settle();
  }

  void run(const Arguments& arguments, Results& results) const override;
  void replay(const Replay& arguments) const override;
  [[nodiscard]] std::int64_t scratch_bytes() const override { return scratch_offsets_.back(); }
  void warm() const override;
  [[nodiscard]] bool is_general() const override { return code_->patience.has_value(); }
  [[nodiscard]] bool is_outgrown() const override;

 private:
  struct Manner {
    bool alone;
    /// Whether the index checks may still be queued on return.
    bool defers;
  };

  [[nodiscard]] std::int64_t at(jit::Size size) const { return size.at(changes_); }
  /// Works out all that follows from `changes_`.
  void settle();
  [[nodiscard]] FaultTexts fault_texts() const;
  [[nodiscard]] std::int64_t weight() const;
  /// Of the steps that run as one, with no time yet.
  [[nodiscard]] LaunchProfile profile_of(int first, int last) const;

  /// The end of the steps from `first` that are independent, and that would each leave threads
  /// idle.
  [[nodiscard]] int end_of_side_by_side(int first) const;
  template <class Locate>
  void run_side_by_side(int first, int end, const Locate& locate,
                        std::span<const std::uint64_t> scalars) const;

  /// Comes before the first launch. It compiles the kernels that are due, and makes the quick path
  /// of the others.
  void choose_paths(CompileMode mode) const;

  /// `locate_value` finds any slot but the fault buffer. The verdict is that of deferred checks.
  template <class Locate>
  std::shared_ptr<const Verdict> launch_all(const Locate& locate_value,
                                            std::span<const std::uint64_t> scalars,
                                            Manner manner) const;

  /// Calls the machine code of a brief plan, which has no use for threads or polls. False if it has
  /// done nothing, because some code is lacking or the launches are being watched.
  template <class Locate>
  bool call_directly(const Locate& locate, std::span<const std::uint64_t> scalars) const;

  /// False if the kernels are to be launched one by one.
  template <class Locate>
  bool launch_recording(std::size_t batch_number, const Locate& locate,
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

  std::shared_ptr<const PlanCode> code_;
  KernelDevice& device_;
  std::vector<std::int64_t> changes_;
  /// The library call of each step that has one. It is empty if none has.
  std::vector<std::shared_ptr<CompiledKernel>> calls_;
  /// Where each slot after the inputs starts in a replay's scratch, and where the last ends.
  std::vector<std::int64_t> scratch_offsets_;
  /// For each batch.
  mutable std::vector<Recordings::History> histories_;
  /// The host needs them only once a check has failed.
  std::shared_ptr<const FaultTexts> faults_;
  /// For `Device::expect_work`.
  std::int64_t weight_ = 0;
  /// Of its kernels in one run, and how often it has run. Only a plan for many shapes counts.
  double work_ = 0;
  mutable std::atomic<std::int64_t> runs_ = 0;
  /// Whether it is only kernels of the host that check nothing, with too little work to share.
  bool is_brief_ = false;
};

}  // namespace ingot::runtime

// A kernel that runs on its device's quick path until it has proved worth compiling. Both give the
// same bits, so it may change over at any moment, even between the groups of one launch.
//
// It is compiled in the background once interpreting it has taken a part of the time that compiling
// will. It is compiled at once if that would save the run at hand more than it costs.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>

#include "runtime/execute/kernel_device.h"

namespace ingot::runtime {

class TieredKernel final : public CompiledKernel,
                           public std::enable_shared_from_this<TieredKernel> {
 public:
  /// `code` is null unless the disk cache had it.
  TieredKernel(KernelDevice& device, jit::Kernel kernel, std::shared_ptr<CompiledKernel> code);
  ~TieredKernel() override;

  void launch(const LaunchArguments& arguments) const override;
  [[nodiscard]] bool is_interpreted() const override;

  [[nodiscard]] bool is_compiled() const {
    return code_.load(std::memory_order_acquire) != nullptr;
  }
  [[nodiscard]] std::size_t length() const { return kernel_.values.size(); }
  /// Whether the caller should compile it before launches of so many instructions on each thread.
  [[nodiscard]] bool is_due(double work) const;

  /// Returns once it is compiled, by this thread or another.
  void compile() const;
  /// The same, but a failure is logged, and leaves it on the quick path for good.
  void try_to_compile() const noexcept;
  /// The first call makes it.
  const CompiledKernel& quick() const;

 private:
  using Nanoseconds = std::chrono::duration<double, std::nano>;

  [[nodiscard]] Nanoseconds compile_time() const;
  /// Of so many instructions on one thread.
  [[nodiscard]] Nanoseconds quick_time(double work) const;
  /// Whether compiling would save a run of this length more than it costs.
  [[nodiscard]] bool is_worth_waiting(Nanoseconds run) const;
  [[nodiscard]] Nanoseconds spent() const {
    return Nanoseconds(spent_.load(std::memory_order_relaxed));
  }
  void consider_background(std::int64_t work) const;

  KernelDevice& device_;
  const jit::Kernel kernel_;
  /// The share of its time on the quick path that compiling would save.
  const double avoidable_;
  mutable std::atomic<const CompiledKernel*> quick_ = nullptr;
  mutable std::mutex compiling_;
  mutable std::shared_ptr<CompiledKernel> owned_code_;
  mutable std::atomic<const CompiledKernel*> code_;
  mutable std::atomic<std::int64_t> spent_ = 0;
  /// It counts only the first few.
  mutable std::atomic<int> launches_ = 0;
  /// The `fork_depth` of the process whose background has it in hand, or -1.
  mutable std::atomic<int> queued_in_ = -1;
  mutable std::atomic<bool> has_failed_ = false;
};

}  // namespace ingot::runtime

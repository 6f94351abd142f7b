// A device that runs generated kernels. It plans, caches and allocates; a back end adds a compiler
// for one kernel.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>

#include "jit/kernel/kernel.h"
#include "jit/plan/plan.h"
#include "jit/support/formulas.h"
#include "jit/target/target.h"
#include "runtime/device/device.h"

namespace ingot::runtime {

/// No target takes more buffers, or more parameters, than this.
inline constexpr int most_kernel_arguments = 512;

struct LaunchArguments {
  std::span<const BufferArgument> buffers;
  /// Each value is in the low bytes of its word.
  std::span<const std::uint64_t> parameters;
  std::int64_t groups;
  /// See `jit::Launch::work`.
  std::int64_t work;
  /// The groups before it have run. Only a device with a quick path is given any but 0.
  std::int64_t first_group = 0;
};

/// Machine code for the host, which runs the groups from `begin` up to `end`. The arguments are the
/// address of each buffer, and then the parameters, each in a word of its own. See
/// `jit::scratch_offsets` for the scratch.
using KernelFunction = void (*)(const void* arguments, std::int64_t begin, std::int64_t end,
                                void* scratch);

class CompiledKernel {
 public:
  virtual ~CompiledKernel() = default;
  /// Any number of threads may call it at once.
  virtual void launch(const LaunchArguments& arguments) const = 0;
  /// Whether a launch would begin on the quick path.
  [[nodiscard]] virtual bool is_interpreted() const { return false; }

  /// Null unless there is machine code that needs no scratch and always ends.
  [[nodiscard]] KernelFunction plain_function() const {
    return plain_function_.load(std::memory_order_acquire);
  }

  /// Adds the kernel to the `kernels` statistic, if it is not yet there.
  void count_use();

 protected:
  mutable std::atomic<KernelFunction> plain_function_ = nullptr;

 private:
  std::atomic<std::int64_t> counted_in_ = -1;
};

struct KernelLaunch {
  /// From `compile` or `load`.
  std::shared_ptr<CompiledKernel> kernel;
  LaunchArguments arguments;
};

/// Launches with fixed arguments, which one call queues.
class Recording {
 public:
  virtual ~Recording() = default;
  /// Any number of threads may call it at once.
  virtual void launch() const = 0;
};

class Family;
struct PlanCode;
class Recordings;
class Verdicts;

class KernelDevice : public Device {
 public:
  KernelDevice(std::string name, jit::Target target);
  ~KernelDevice() override;

  [[nodiscard]] const jit::Target& target() const { return target_; }
  [[nodiscard]] const jit::Target* plans_for() const final { return &target_; }
  /// Plans for another target from here on, and forgets its plans. No evaluation may be under way.
  void retarget(jit::Target target);
  /// Without the caches. If `image` is not null it receives what `load` needs, or stays empty.
  virtual std::shared_ptr<CompiledKernel> compile(const jit::Kernel& kernel,
                                                  std::string* image) = 0;
  /// The same, but it is counted, logged and written to the disk cache.
  std::shared_ptr<CompiledKernel> compile_and_keep(const jit::Kernel& kernel);
  /// For a device with a quick path, whose plans' kernels are `TieredKernel`s.
  virtual std::unique_ptr<CompiledKernel> interpret(const jit::Kernel& /*kernel*/) {
    return nullptr;
  }
  /// Calls `task` with each number below `count`, on up to `threads`. The first exception is thrown
  /// on.
  void compile_side_by_side(std::size_t count, int threads,
                            const std::function<void(std::size_t)>& task);
  /// Through the caches, for a kernel that is no launch of a plan.
  std::shared_ptr<CompiledKernel> cached(const jit::Kernel& kernel);
  /// A library call, as something to launch.
  virtual std::shared_ptr<CompiledKernel> bind(const jit::LibraryCall& call) = 0;

  [[nodiscard]] virtual bool can_record() const { return false; }
  /// It launches nothing.
  virtual std::shared_ptr<Recording> record(std::span<const KernelLaunch> /*launches*/) {
    return nullptr;
  }
  [[nodiscard]] Recordings& recordings() { return *recordings_; }
  [[nodiscard]] Verdicts& verdicts() { return *verdicts_; }

 private:
  /// Throws an `Error` if the image turns out to be of no use.
  virtual std::shared_ptr<CompiledKernel> load(const jit::Kernel& kernel,
                                               const std::string& image) = 0;
  /// All outside Ingot that an image depends on: the hardware, and the vendor's compiler.
  [[nodiscard]] virtual std::string fingerprint() const = 0;
  /// What it gives its compiler, and the extension of such a file.
  [[nodiscard]] virtual std::string source(const jit::Kernel& kernel) const = 0;
  [[nodiscard]] virtual std::string_view source_extension() const = 0;

  /// Null if the disk cache lacks it.
  std::shared_ptr<CompiledKernel> load_cached(const jit::Kernel& kernel);
  std::shared_ptr<CompiledKernel> obtain(const jit::Kernel& kernel);
  /// A kernel for each launch that has one.
  std::vector<std::shared_ptr<CompiledKernel>> obtain_all(const jit::Plan& plan);
  [[nodiscard]] bool has_kernels_of(const jit::Plan& plan);
  jit::Plan plan_for(const jit::Graph& graph, const jit::Winners& earlier = {});
  std::shared_ptr<const PlanCode> code_for(const jit::Graph& graph, jit::Plan plan,
                                           jit::Formulas* formulas = nullptr);
  /// Adds a plan for the tape to its family.
  std::shared_ptr<Executable> prepare_general(const jit::Tape& tape, Family& family);
  std::shared_ptr<Executable> prepare(const jit::Tape& tape, Fit fit) final;
  std::shared_ptr<Resizable> prepare_resizable(const jit::Sizes& tape,
                                               jit::Formulas& formulas) final;

  jit::Target target_;
  Cache<std::string, CompiledKernel> kernels_{2048};
  /// By the outlines of their tapes.
  Cache<jit::Tape, Family> families_{1024};
  std::unique_ptr<Recordings> recordings_;
  std::unique_ptr<Verdicts> verdicts_;
};

}  // namespace ingot::runtime

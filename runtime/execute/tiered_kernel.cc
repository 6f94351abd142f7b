#include "runtime/execute/tiered_kernel.h"

#include <sys/resource.h>

#include <algorithm>

#include "jit/kernel/lanes.h"
#include "jit/support/fail.h"
#include "runtime/device/compile_mode.h"
#include "runtime/execute/background.h"
#include "runtime/observe/counters.h"
#include "runtime/observe/events.h"
#include "runtime/observe/profiler.h"
#include "runtime/support/float_mode.h"
#include "runtime/support/polling.h"

namespace ingot::runtime {
namespace {

using namespace std::chrono_literals;

/// What the first kernel of a process takes beyond a later one.
constexpr auto warming_time = 5ms;
/// What interpreting an instruction takes, in nanoseconds: on vectors, and on one lane.
constexpr double vector_time = 0.6;
constexpr double scalar_time = 2;
/// The instructions of the first slice of a launch, and the time of the later ones.
constexpr double first_slice_work = 2e6;
constexpr auto slice_time = 1ms;
/// A launch of fewer instructions leaves the other threads idle.
constexpr std::int64_t lone_work = 80'000;
constexpr int several_launches = 3;

constinit std::atomic<bool> is_compiler_warm = false;

std::int64_t page_faults() {
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt;
}

/// Whether its time depends on its data, so that the plan's estimate says little.
bool has_open_loop(const jit::Kernel& kernel) {
  return std::ranges::count(kernel.values, jit::Code::repeat, &jit::Instruction::code) > 0;
}

/// Roughly the share of the time on the quick path that compiled code would save. An instruction
/// there passes its vector through the cache, which is little beside a library's function or an
/// access lane by lane.
double avoidable_share(const jit::Kernel& kernel) {
  constexpr double passing = 4;
  constexpr double streaming = 8;
  constexpr double lane_by_lane = 60;
  constexpr double block_product = 400;
  const std::vector<jit::LaneForm> forms = jit::analyse_lanes(kernel);
  double avoidable = 0;
  double fixed = 1;
  for (const jit::Region& region : kernel.regions) {
    for (const jit::ValueId id : region.body) {
      const jit::Instruction& value = kernel[id];
      if (value.code == jit::Code::product) fixed += block_product;
      const bool is_access = jit::is_access(value.code);
      if (region.rare || (!is_access && value.code != jit::Code::apply)) continue;
      const jit::LaneForm& form = forms[is_access ? value.operands[0] : id];
      if (form.is_uniform() && kernel.lanes > 1) continue;
      avoidable += passing;
      if (is_access) {
        fixed += form.step && std::abs(*form.step) <= 4 ? streaming : lane_by_lane;
      } else {
        fixed += info(value.op).cost * (jit::is_library_function(value.op, value.type) ? 4 : 1);
      }
    }
  }
  return avoidable / (avoidable + fixed);
}

}  // namespace

TieredKernel::TieredKernel(KernelDevice& device, jit::Kernel kernel,
                           std::shared_ptr<CompiledKernel> code)
    : device_(device),
      kernel_(std::move(kernel)),
      avoidable_(avoidable_share(kernel_)),
      owned_code_(std::move(code)),
      code_(owned_code_.get()) {
  if (owned_code_ != nullptr) plain_function_ = owned_code_->plain_function();
}

TieredKernel::~TieredKernel() { delete quick_.load(); }

bool TieredKernel::is_interpreted() const {
  return !is_compiled() || compile_mode() == CompileMode::never;
}

TieredKernel::Nanoseconds TieredKernel::compile_time() const {
  return 3ms + static_cast<double>(length()) * 80us + (is_compiler_warm ? 0ms : warming_time);
}

TieredKernel::Nanoseconds TieredKernel::quick_time(double work) const {
  return Nanoseconds(work * (kernel_.lanes > 1 ? vector_time : scalar_time));
}

bool TieredKernel::is_worth_waiting(Nanoseconds run) const {
  return !has_failed_ && run * avoidable_ > compile_time();
}

bool TieredKernel::is_due(double work) const {
  return is_worth_waiting(quick_time(work)) || (!has_background() && is_worth_waiting(spent()));
}

const CompiledKernel& TieredKernel::quick() const {
  const CompiledKernel* known = quick_.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  std::unique_ptr<CompiledKernel> made = device_.interpret(kernel_);
  return quick_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

void TieredKernel::compile() const {
  const std::scoped_lock lock(compiling_);
  if (is_compiled()) return;
  const IeeeMode mode;
  owned_code_ = device_.compile_and_keep(kernel_);
  code_.store(owned_code_.get(), std::memory_order_release);
  plain_function_ = owned_code_->plain_function();
  is_compiler_warm = true;
}

void TieredKernel::try_to_compile() const noexcept {
  try {
    compile();
  } catch (const std::bad_alloc&) {
    has_failed_ = true;
  } catch (const std::exception& error) {
    has_failed_ = true;
    log(LogLevel::warning,
        fmt::format("{} stays on the quick path: {}", name_of(kernel_), error.what()));
  }
}

// The compiler takes a core from a launch that could use them all, so that must wait for longer.
// But a kernel that has come several times is likely to come many more.
void TieredKernel::consider_background(std::int64_t work) const {
  const Nanoseconds wasted = spent() * std::min(4 * avoidable_, 1.0);
  const bool recurs = launches_.load(std::memory_order_relaxed) >= several_launches ||
                      launches_.fetch_add(1, std::memory_order_relaxed) >= several_launches;
  if (wasted < compile_time() / (work < lone_work ? 8
                                 : recurs         ? 16
                                                  : 2) ||
      has_failed_ || queued_in_.load(std::memory_order_relaxed) == fork_depth() ||
      !has_background() || queued_in_.exchange(fork_depth()) == fork_depth())
    return;
  const auto task = [weak = weak_from_this()] {
    const std::shared_ptr<const TieredKernel> self = weak.lock();
    if (self == nullptr) return;
    compile_mode() != CompileMode::never ? self->try_to_compile() : void(self->queued_in_ = -1);
  };
  try {
    has_failed_ = !run_in_background(task);
  } catch (const std::bad_alloc&) {
    queued_in_ = -1;
  }
}

// A long launch goes in slices. Each tells how long the rest will take, and may find the code
// ready.
void TieredKernel::launch(const LaunchArguments& arguments) const {
  if (compile_mode() == CompileMode::never) return quick().launch(arguments);
  if (is_compiled()) return code_.load(std::memory_order_acquire)->launch(arguments);

  LaunchArguments slice = arguments;
  const auto groups = static_cast<double>(arguments.groups);
  double count = groups * first_slice_work / static_cast<double>(arguments.work + 1);
  consider_background(arguments.work);
  while (!is_compiled()) {
    count = std::min(std::max(count, 2.0 * threads()), groups);
    slice.groups = std::min(arguments.groups, slice.first_group + static_cast<std::int64_t>(count));
    const std::int64_t faults = slice.groups < arguments.groups ? page_faults() : 0;
    const auto start = std::chrono::steady_clock::now();
    quick().launch(slice);
    const std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - start;
    spent_.fetch_add(taken.count(), std::memory_order_relaxed);
    if (slice.groups == arguments.groups) return;

    slice.first_group = slice.groups;
    const double left = groups - static_cast<double>(slice.first_group);
    Nanoseconds rest = taken * left / count;
    // The first touch of its memory may be most of that, and compiled code would not save it.
    if (page_faults() != faults && !has_open_loop(kernel_)) {
      const double work = static_cast<double>(arguments.work) * left / groups / threads();
      rest = std::min(rest, 3 * quick_time(work));
    }
    count *= std::min(Nanoseconds(slice_time) / taken, 4.0);
    poll();
    if (is_worth_waiting(rest)) {
      const Stopwatch stopwatch(Stopwatch::Work::compiling);
      const ForksHeld held;
      try_to_compile();
    }
  }
  slice.groups = arguments.groups;
  code_.load(std::memory_order_acquire)->launch(slice);
}

}  // namespace ingot::runtime

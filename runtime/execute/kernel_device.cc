#include "runtime/execute/kernel_device.h"

#include <ingot/settings.h>

#include <algorithm>
#include <exception>
#include <map>

#include "jit/pipeline.h"
#include "jit/support/fail.h"
#include "runtime/device/budget.h"
#include "runtime/device/verdicts.h"
#include "runtime/execute/background.h"
#include "runtime/execute/compiled_plan.h"
#include "runtime/execute/disk_cache.h"
#include "runtime/execute/family.h"
#include "runtime/execute/recordings.h"
#include "runtime/execute/tiered_kernel.h"
#include "runtime/observe/counters.h"
#include "runtime/observe/events.h"
#include "runtime/observe/profiler.h"
#include "runtime/support/float_mode.h"
#include "runtime/support/polling.h"

namespace ingot::runtime {

namespace {

/// Until a small graph has come with this many other sizes, each gets a plan of its own if that
/// needs no new kernel.
constexpr int few_sizes = 3;
constexpr int few_nodes = 100;
/// A plan of its own costs little beside this many operations.
constexpr double much_work = 1e9;

}  // namespace

void CompiledKernel::count_use() {
  const std::int64_t period = counters.resets.get();
  if (counted_in_.load(std::memory_order_relaxed) == period) return;
  if (counted_in_.exchange(period) != period) counters.kernels.add(1);
}

KernelDevice::KernelDevice(std::string name, jit::Target target)
    : Device(std::move(name)),
      target_(std::move(target)),
      recordings_(std::make_unique<Recordings>()),
      verdicts_(std::make_unique<Verdicts>(*this)) {}

KernelDevice::~KernelDevice() = default;

void KernelDevice::retarget(jit::Target target) {
  target_ = std::move(target);
  forget_plans();
  families_.clear();
}

std::shared_ptr<CompiledKernel> KernelDevice::load_cached(const jit::Kernel& kernel) {
  const std::optional<DiskCache> disk = DiskCache::open();
  const std::optional<std::string> image =
      disk ? disk->read(fingerprint() + '\0' + identity(kernel)) : std::nullopt;
  if (!image) return nullptr;
  const std::string kernel_name = name_of(kernel);
  try {
    const Event event("load", kernel_name, name(), std::ssize(*image));
    std::shared_ptr<CompiledKernel> loaded = load(kernel, *image);
    log(LogLevel::info, fmt::format("loaded {} for {} from the cache", kernel_name, name()));
    return loaded;
  } catch (const Error& error) {
    log(LogLevel::warning,
        fmt::format("the cached {} will be replaced: {}", kernel_name, error.what()));
    return nullptr;
  }
}

std::shared_ptr<CompiledKernel> KernelDevice::compile_and_keep(const jit::Kernel& kernel) {
  const std::string kernel_name = name_of(kernel);
  const std::optional<DiskCache> disk = DiskCache::open();
  const Event event("compile", kernel_name, name());
  std::string image;
  std::shared_ptr<CompiledKernel> compiled = compile(kernel, disk ? &image : nullptr);
  counters.compiles.add(1);
  log(LogLevel::info, fmt::format("compiled {} for {}: {}", kernel_name, name(), kernel.summary));
  if (!image.empty()) disk->write(fingerprint() + '\0' + identity(kernel), image);
  return compiled;
}

std::shared_ptr<CompiledKernel> KernelDevice::obtain(const jit::Kernel& kernel) {
  poll();
  if (wants_dumps())
    dump(name_of(kernel) + std::string(source_extension()), [&] { return source(kernel); });
  const bool may_load = !has_quick_path() || compile_mode() != CompileMode::never;
  std::shared_ptr<CompiledKernel> code = may_load ? load_cached(kernel) : nullptr;
  if (has_quick_path()) return std::make_shared<TieredKernel>(*this, kernel, std::move(code));
  return code != nullptr ? code : compile_and_keep(kernel);
}

std::shared_ptr<CompiledKernel> KernelDevice::cached(const jit::Kernel& kernel) {
  return kernels_.get(identity(kernel), [&] { return obtain(kernel); });
}

void KernelDevice::compile_side_by_side(std::size_t count, int threads,
                                        const std::function<void(std::size_t)>& task) {
  std::vector<std::exception_ptr> failures(count);
  std::atomic<std::size_t> next = 0;
  run_side_by_side(threads, [&](int /*worker*/) {
    for (std::size_t k = next++; k < count; k = next++) {
      try {
        task(k);
      } catch (...) {
        failures[k] = std::current_exception();
        next = count;
      }
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

// Those that must be compiled are compiled side by side, the longest first.
std::vector<std::shared_ptr<CompiledKernel>> KernelDevice::obtain_all(const jit::Plan& plan) {
  std::vector<std::shared_ptr<CompiledKernel>> kernels(plan.launches.size());
  std::map<std::string, std::vector<std::size_t>> users;
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    if (!plan.launches[k].call) users[jit::identity(plan.launches[k].kernel)].push_back(k);
  }
  std::vector<const std::string*> order;
  int missing = 0;
  for (const auto& [identity, launches] : users) {
    order.push_back(&identity);
    missing += !kernels_.contains(identity);
  }
  charge(missing * compiling_work);
  const Stopwatch stopwatch(Stopwatch::Work::compiling, missing > 0);
  std::ranges::stable_sort(order, std::greater<>(), &std::string::size);

  compile_side_by_side(
      order.size(), has_quick_path() ? 1 : std::max(missing, 1), [&](std::size_t k) {
        const std::vector<std::size_t>& launches = users.at(*order[k]);
        const auto kernel =
            kernels_.get(*order[k], [&] { return obtain(plan.launches[launches[0]].kernel); });
        for (const std::size_t launch : launches) kernels[launch] = kernel;
      });
  return kernels;
}

bool KernelDevice::has_kernels_of(const jit::Plan& plan) {
  return std::ranges::all_of(plan.launches, [&](const jit::Launch& launch) {
    return launch.call || kernels_.contains(jit::identity(launch.kernel));
  });
}

jit::Plan KernelDevice::plan_for(const jit::Graph& graph, const jit::Winners& earlier) {
  // Some passes are quadratic in a wide graph.
  charge(graph.size() * (planning_work + step_work * graph.size()));
  const Event event("plan", graph.is_general ? "plan for many shapes" : "plan", name());
  const Stopwatch stopwatch(Stopwatch::Work::planning);
  counters.plans.add(1);
  jit::Plan plan = jit::make_plan(graph, target_, {}, earlier);
  for (const jit::GraphNode& node : plan.graph.nodes) {
    const bool inside = node.has_routine() && jit::uses_type(node.routine().body, float64);
    if (target_.float64 || (jit::part_type(node.type) != float64 && !inside)) continue;
    fail<DeviceError>(
        "{} has no float64 arithmetic, which {} needs; use float32, or another device", name(),
        inside ? node.routine().name : to_string(node.type));
  }
  return plan;
}

std::shared_ptr<const PlanCode> KernelDevice::code_for(const jit::Graph& graph, jit::Plan plan,
                                                       jit::Formulas* formulas) {
  std::vector<std::shared_ptr<CompiledKernel>> kernels = obtain_all(plan);
  return std::make_shared<const PlanCode>(*this, graph, std::move(plan), std::move(kernels),
                                          formulas);
}

std::shared_ptr<Executable> KernelDevice::prepare_general(const jit::Tape& tape, Family& family) {
  Family::Member member;
  {
    const jit::Formulas::Recording recording(&member.formulas);
    const jit::Graph graph = jit::decode(family.generalise(tape, member));
    bound_sizes(graph);
    jit::Plan plan = plan_for(graph, family.latest_winners());
    member.winners = std::move(plan.winners);
    member.code = code_for(graph, std::move(plan), &member.formulas);
  }
  auto executable = std::make_shared<CompiledPlan>(member.code, member.formulas.unchanged());
  family.add(std::move(member));
  return executable;
}

std::shared_ptr<Resizable> KernelDevice::prepare_resizable(const jit::Sizes& tape,
                                                           jit::Formulas& formulas) {
  const IeeeMode mode;
  const jit::Graph graph = jit::decode(tape);
  // Binding a transform takes too long to be left to a call.
  const auto transforms = [](const jit::GraphNode& node) {
    return node.kind == jit::NodeKind::library && jit::is_fourier(node.procedure());
  };
  if (std::ranges::any_of(graph.nodes, transforms)) return nullptr;
  bound_sizes(graph);
  std::shared_ptr<const PlanCode> code = code_for(graph, plan_for(graph), &formulas);
  return std::make_shared<CompiledPlan>(std::move(code), formulas.unchanged());
}

std::shared_ptr<Executable> KernelDevice::prepare(const jit::Tape& tape, Fit fit) {
  const IeeeMode mode;
  jit::Outline outline = jit::outline_of(tape);
  const std::shared_ptr<Family> family = families_.get(
      outline.key, [&] { return std::make_shared<Family>(tape, std::move(outline.sizes)); });
  Budget* const budget = Budget::current();
  std::optional<Family::Match> match = fit != Fit::exact ? family->find(tape) : std::nullopt;
  const auto matched = [&] {
    return std::make_shared<CompiledPlan>(std::move(match->code), std::move(match->changes));
  };
  if (match && budget == nullptr) return matched();

  const jit::Graph graph = jit::decode(tape);
  const Demand demand(graph, true);
  // Binding a transform already allocates.
  if (budget != nullptr) {
    budget->require_work(demand.work);
    budget->require_room(demand.scratch_bytes);
  }
  if (match) return matched();

  const bool may_share = fit != Fit::exact && demand.work < much_work;
  const int others = may_share ? family->note(tape) : 0;
  if (may_share && fit == Fit::general) {
    if (others == 0) family->expect_rows_to_vary(graph);
  } else if (others == 0 || (others < few_sizes && graph.size() <= few_nodes)) {
    jit::Plan plan = plan_for(graph);
    if (others == 0 || has_kernels_of(plan))
      return std::make_shared<CompiledPlan>(code_for(graph, std::move(plan)));
  }
  return prepare_general(tape, *family);
}

}  // namespace ingot::runtime

#include "runtime/kernel_device.h"

#include <algorithm>
#include <exception>
#include <map>

#include "jit/fail.h"
#include "runtime/budget.h"
#include "runtime/compiled_plan.h"
#include "runtime/counters.h"
#include "runtime/disk_cache.h"
#include "runtime/embedder.h"
#include "runtime/events.h"
#include "runtime/float_mode.h"
#include "runtime/recordings.h"
#include "runtime/verdicts.h"

namespace ingot::runtime {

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
}

std::shared_ptr<CompiledKernel> KernelDevice::obtain(const jit::Kernel& kernel,
                                                     const std::string& identity) {
  poll_embedder();
  const std::string kernel_name = name_of(kernel);
  dump(kernel_name + std::string(source_extension()), [&] { return source(kernel); });
  const std::optional<DiskCache> disk = DiskCache::open();
  const std::string key = disk ? fingerprint() + '\0' + identity : "";
  if (const std::optional<std::string> image = disk ? disk->read(key) : std::nullopt) {
    try {
      const Event event("load", kernel_name, name(), std::ssize(*image));
      std::shared_ptr<CompiledKernel> loaded = load(kernel, *image);
      log(LogLevel::info, fmt::format("loaded {} for {} from the cache", kernel_name, name()));
      return loaded;
    } catch (const Error& error) {
      log(LogLevel::warning,
          fmt::format("the cached {} will be replaced: {}", kernel_name, error.what()));
    }
  }
  const Event event("compile", kernel_name, name());
  std::string image;
  std::shared_ptr<CompiledKernel> compiled = compile(kernel, disk ? &image : nullptr);
  counters.compiles.add(1);
  log(LogLevel::info, fmt::format("compiled {} for {}: {}", kernel_name, name(), kernel.summary));
  if (!image.empty()) disk->write(key, image);
  return compiled;
}

std::shared_ptr<CompiledKernel> KernelDevice::cached(const jit::Kernel& kernel) {
  const std::string identity = jit::identity(kernel);
  return kernels_.get(identity, [&] { return obtain(kernel, identity); });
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
  std::ranges::stable_sort(order, std::greater<>(), &std::string::size);

  std::vector<std::exception_ptr> failures(order.size());
  std::atomic<std::size_t> next = 0;
  run_side_by_side(std::max(missing, 1), [&](int /*worker*/) {
    for (std::size_t k = next++; k < order.size(); k = next++) {
      try {
        const std::vector<std::size_t>& launches = users.at(*order[k]);
        const auto kernel = kernels_.get(
            *order[k], [&] { return obtain(plan.launches[launches[0]].kernel, *order[k]); });
        for (const std::size_t launch : launches) kernels[launch] = kernel;
      } catch (...) {
        failures[k] = std::current_exception();
        next = order.size();
      }
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return kernels;
}

std::shared_ptr<Executable> KernelDevice::prepare(const jit::Tape& tape) {
  const IeeeMode mode;
  const jit::Graph written = jit::decode(tape);
  const Demand demand(written, true);
  if (Budget* const budget = Budget::current()) {
    // Binding a transform already allocates. Some passes are quadratic in a wide graph.
    budget->require_work(demand.work);
    budget->require_room(demand.scratch_bytes);
    budget->spend(written.size() * (planning_work + step_work * written.size()));
  }
  jit::Plan plan = jit::make_plan(written, target_);
  for (const jit::GraphNode& node : plan.graph.nodes) {
    const bool inside = node.has_routine() && jit::uses_type(node.routine().body, float64);
    if (target_.float64 || (jit::part_type(node.type) != float64 && !inside)) continue;
    fail<DeviceError>(
        "{} has no float64 arithmetic, which {} needs; use float32, or another device", name(),
        inside ? node.routine().name : to_string(node.type));
  }
  std::vector<CompiledPlan::Step> steps;
  std::vector<std::shared_ptr<CompiledKernel>> kernels = obtain_all(plan);
  for (jit::Launch& launch : plan.launches) {
    std::string step_name = launch.name();
    launch.kernel = {};
    steps.push_back({launch.call ? bind(*launch.call) : std::move(kernels[steps.size()]),
                     std::move(step_name), std::move(launch)});
  }
  return std::make_shared<Metered<CompiledPlan>>(demand, *this, written, std::move(plan),
                                                 std::move(steps));
}

}  // namespace ingot::runtime

#include "runtime/kernel_device.h"

#include "jit/fail.h"
#include "runtime/compiled_plan.h"
#include "runtime/counters.h"
#include "runtime/disk_cache.h"
#include "runtime/embedder.h"
#include "runtime/events.h"
#include "runtime/float_mode.h"

namespace ingot::runtime {

void CompiledKernel::count_use() {
  const std::int64_t period = counters.resets.get();
  if (counted_in_.load(std::memory_order_relaxed) == period) return;
  if (counted_in_.exchange(period) != period) counters.kernels.add(1);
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

std::shared_ptr<Executable> KernelDevice::prepare(const jit::Tape& tape) {
  const IeeeMode mode;
  jit::Plan plan = jit::make_plan(tape, target_);
  for (const jit::GraphNode& node : plan.graph.nodes) {
    const bool inside = node.has_routine() && jit::uses_type(node.routine().body, float64);
    if (target_.float64 || (jit::part_type(node.type) != float64 && !inside)) continue;
    fail<DeviceError>(
        "{} has no float64 arithmetic, which {} needs; use float32, or another device", name(),
        inside ? node.routine().name : to_string(node.type));
  }
  std::vector<CompiledPlan::Step> steps;
  for (jit::Launch& launch : plan.launches) {
    std::string step_name = launch.name();
    const jit::Kernel kernel = std::exchange(launch.kernel, {});
    const std::string identity = jit::identity(kernel);
    steps.push_back({launch.call ? bind(*launch.call)
                                 : kernels_.get(identity, [&] { return obtain(kernel, identity); }),
                     std::move(step_name), std::move(launch)});
  }
  return std::make_shared<CompiledPlan>(*this, std::move(plan), std::move(steps));
}

}  // namespace ingot::runtime

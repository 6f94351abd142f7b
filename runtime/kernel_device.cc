#include "runtime/kernel_device.h"

#include <algorithm>
#include <array>
#include <map>

#include "jit/checks.h"
#include "jit/fail.h"
#include "jit/plan.h"
#include "runtime/counters.h"

namespace ingot::runtime {
namespace {

/// A plan with its kernels compiled, and without its IR.
class CompiledPlan final : public Executable {
 public:
  struct Step {
    std::shared_ptr<CompiledKernel> kernel;
    jit::Launch launch;
  };

  CompiledPlan(Device& device, jit::Plan plan, std::vector<Step> steps)
      : device_(device),
        slot_bytes_(std::move(plan.slot_bytes)),
        result_strides_(std::move(plan.result_strides)),
        steps_(std::move(steps)),
        fault_slot_(plan.fault_slot),
        faults_(jit::describe_faults(plan.graph)) {
    for (const Step& step : steps_) {
      if (std::ranges::count(step.launch.slots, fault_slot_) > 0) last_check_ = &step.launch;
    }
  }

  // All memory is allocated before the first launch, so running out of it changes nothing.
  void run(const Arguments& arguments, Results& results) const override {
    std::vector<Ref<Buffer>> temporaries;
    for (std::size_t slot = 0; slot < slot_bytes_.size(); ++slot) {
      if (slot_bytes_[slot] == jit::no_buffer) {
        results.emplace_back();
        continue;
      }
      Ref<Buffer> buffer = device_.pool().allocate(slot_bytes_[slot]);
      if (slot < result_strides_.size()) {
        results.emplace_back(
            new Placement(Placement::filling(std::move(buffer), result_strides_[slot])));
      } else {
        temporaries.push_back(std::move(buffer));
      }
    }
    const auto locate = [&](std::size_t slot) -> BufferArgument {
      if (slot < arguments.inputs.size()) {
        return {arguments.inputs[slot].buffer->memory(), arguments.inputs[slot].byte_offset};
      }
      slot -= arguments.inputs.size();
      if (slot < results.size()) return {results[slot]->storage->site.buffer->memory(), 0};
      return {temporaries[slot - results.size()]->memory(), 0};
    };

    // The fault buffer is the last slot.
    std::array<std::int64_t, 2> fault = {};
    if (last_check_ != nullptr) {
      device_.upload({temporaries.back()}, fault.data(), sizeof fault, HostMemory::ordinary);
    }

    std::array<BufferArgument, most_kernel_arguments> buffers;
    std::array<std::uint64_t, most_kernel_arguments> parameters;
    for (const auto& [kernel, launch] : steps_) {
      for (std::size_t k = 0; k < launch.slots.size(); ++k) buffers[k] = locate(launch.slots[k]);
      for (std::size_t k = 0; const jit::Argument& argument : launch.arguments) {
        parameters[k++] = argument.scalar < 0 ? argument.bits : arguments.scalars[argument.scalar];
      }
      kernel->launch({.buffers = {buffers.data(), launch.slots.size()},
                      .parameters = {parameters.data(), launch.arguments.size()},
                      .groups = launch.groups,
                      .work = launch.work});
      kernel->count_use();
      counters.launches.add(1);
      counters.bytes_written.add(launch.bytes_written);
      if (&launch != last_check_) continue;
      device_.download(fault.data(), {temporaries.back()}, sizeof fault, HostMemory::ordinary);
      if (fault[1] == 0) continue;
      fail<IndexError>("index {} is out of range for {}", fault[0], faults_.at(fault[1]));
    }
  }

 private:
  Device& device_;
  std::vector<std::int64_t> slot_bytes_;
  std::vector<std::vector<std::int64_t>> result_strides_;
  std::vector<Step> steps_;
  int fault_slot_;
  std::map<std::int64_t, std::string> faults_;
  /// Faults are read after this launch, which comes before any that overwrites an input.
  const jit::Launch* last_check_ = nullptr;
};

}  // namespace

void CompiledKernel::count_use() {
  const std::int64_t period = counters.resets.get();
  if (counted_in_.load(std::memory_order_relaxed) == period) return;
  if (counted_in_.exchange(period) != period) counters.kernels.add(1);
}

std::shared_ptr<Executable> KernelDevice::prepare(const jit::Tape& tape) {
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
    const jit::Kernel kernel = std::exchange(launch.kernel, {});
    const auto compile_once = [&] {
      std::shared_ptr<CompiledKernel> compiled = compile(kernel);
      counters.compiles.add(1);
      return compiled;
    };
    steps.push_back({kernels_.get(jit::identity(kernel), compile_once), std::move(launch)});
  }
  return std::make_shared<CompiledPlan>(*this, std::move(plan), std::move(steps));
}

}  // namespace ingot::runtime

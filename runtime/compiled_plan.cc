#include "runtime/compiled_plan.h"

#include <algorithm>
#include <array>

#include "jit/checks.h"
#include "jit/fail.h"
#include "runtime/counters.h"
#include "runtime/embedder.h"
#include "runtime/events.h"

namespace ingot::runtime {
namespace {

/// The arguments of one launch, on the stack.
struct Call {
  Call(const jit::Launch& launch, const auto& locate, std::span<const std::uint64_t> scalars,
       std::array<std::int64_t, 2> strip = {})
      : launch(launch) {
    for (std::size_t k = 0; k < launch.slots.size(); ++k) buffers[k] = locate(launch.slots[k]);
    for (std::size_t k = 0; const auto [scalar, bits] : launch.arguments) {
      parameters[k++] = scalar >= 0    ? scalars[scalar]
                        : scalar == -1 ? bits
                                       : strip[scalar == jit::strip_end];
    }
  }

  [[nodiscard]] LaunchArguments arguments(bool alone) const {
    return {.buffers = {buffers.data(), launch.slots.size()},
            .parameters = {parameters.data(), launch.arguments.size()},
            .groups = launch.groups,
            .work = alone ? 0 : launch.work};
  }

  const jit::Launch& launch;
  std::array<BufferArgument, most_kernel_arguments> buffers;
  std::array<std::uint64_t, most_kernel_arguments> parameters;
};

}  // namespace

CompiledPlan::CompiledPlan(Device& device, jit::Plan plan, std::vector<Step> steps)
    : device_(device),
      slot_bytes_(std::move(plan.slot_bytes)),
      result_strides_(std::move(plan.result_strides)),
      steps_(std::move(steps)),
      chains_(std::move(plan.chains)),
      faults_(jit::describe_faults(plan.graph)) {
  constexpr std::int64_t alignment = 256;
  for (const std::int64_t bytes : slot_bytes_) {
    const std::int64_t rounded =
        jit::ceil_divide(std::max<std::int64_t>(bytes, 0), alignment) * alignment;
    scratch_offsets_.push_back(std::min(scratch_offsets_.back() + rounded, jit::most_elements));
  }
  for (const Step& step : steps_) {
    if (std::ranges::count(step.launch.slots, plan.fault_slot) > 0) last_check_ = &step.launch;
  }
  for (const Step& step : steps_) {
    last_harmless_ = &step.launch;
    const auto is_input = [&](const jit::StoredValue& value) {
      return value.slot < plan.graph.input_slots;
    };
    if (std::ranges::any_of(step.launch.stored, is_input)) break;
  }
}

template <class Locate>
void CompiledPlan::run_chain(const jit::Chain& chain, const Locate& locate,
                             std::span<const std::uint64_t> scalars, bool alone) const {
  // Without a worker, the local values lie where they would if they were whole.
  const auto run_strip = [&](const jit::Chain::Strip& strip, std::optional<int> worker) {
    for (const auto [stage, begin, end] : strip) {
      if (begin == end) continue;
      const Step& step = steps_[chain.first + stage];
      Call call(step.launch, locate, scalars, {begin, end});
      for (const jit::Launch::Local& local : step.launch.locals) {
        if (worker)
          call.buffers[local.buffer].byte_offset +=
              *worker * chain.region_bytes - strip[local.stage].begin * local.row_bytes;
      }
      step.kernel->launch(call.arguments(true));
    }
  };
  for (const jit::Chain::Strip& strip : chain.scattered) run_strip(strip, std::nullopt);
  std::atomic<std::size_t> next = 0;
  const auto work = [&](int worker) {
    for (std::size_t k = next++; k < chain.strips.size(); k = next++)
      run_strip(chain.strips[k], worker);
  };
  device_.run_side_by_side(alone ? 1 : chain.workers, std::ref(work));
}

template <class Locate>
void CompiledPlan::launch_all(const Locate& locate, std::span<const std::uint64_t> scalars,
                              const Site& faults, bool alone) const {
  std::array<std::int64_t, 2> fault = {};
  if (last_check_ != nullptr)
    device_.upload(faults, fault.data(), sizeof fault, HostMemory::ordinary);
  const bool is_traced = Event::are_wanted();
  auto chain = chains_.begin();
  for (int number = 0; number < std::ssize(steps_); ++number) {
    const auto& [kernel, name, launch] = steps_[number];
    const bool is_chained = chain != chains_.end() && chain->holds(number);
    if (number > 0 && &launch <= last_harmless_) poll_embedder();
    std::optional<Event> event;
    if (is_traced)
      event.emplace("launch", name, device_.name(), launch.bytes_read, launch.bytes_written);
    // A chain runs as its last launch.
    if (!is_chained) {
      kernel->launch(Call(launch, locate, scalars).arguments(alone));
    } else if (!chain->holds(number + 1)) {
      run_chain(*chain++, locate, scalars, alone);
    }
    if (!launch.call) kernel->count_use();
    counters.launches.add(1);
    counters.bytes_written.add(launch.bytes_written);

    if (&launch != last_check_) continue;
    device_.download(fault.data(), faults, sizeof fault, HostMemory::ordinary);
    if (fault[1] != 0)
      fail<IndexError>("index {} is out of range for {}", fault[0], faults_.at(fault[1]));
  }
}

// All memory is allocated before the first launch, so running out of it changes nothing.
void CompiledPlan::run(const Arguments& arguments, Results& results) const {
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
    if (slot < arguments.inputs.size())
      return {arguments.inputs[slot].buffer->memory(), arguments.inputs[slot].byte_offset};
    slot -= arguments.inputs.size();
    if (slot < results.size()) return {results[slot]->storage->site.buffer->memory(), 0};
    return {temporaries[slot - results.size()]->memory(), 0};
  };
  // The fault buffer is the last slot.
  launch_all(locate, arguments.scalars, last_check_ != nullptr ? Site{temporaries.back()} : Site(),
             false);
}

void CompiledPlan::replay(const Replay& arguments) const {
  const auto locate = [&](std::size_t slot) -> BufferArgument {
    if (slot < arguments.inputs.size()) return arguments.inputs[slot];
    return {arguments.scratch.buffer->memory(), scratch_offsets_[slot - arguments.inputs.size()]};
  };
  launch_all(locate, arguments.scalars,
             last_check_ != nullptr ? arguments.scratch + scratch_offsets_.end()[-2] : Site(),
             arguments.alone);
}

}  // namespace ingot::runtime

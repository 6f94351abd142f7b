#include "runtime/compiled_plan.h"

#include <algorithm>
#include <array>
#include <deque>
#include <set>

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

/// The bytes that a GPU could move while it runs the plan. Nothing bounds the time of a library
/// call or of a lifted function's loops.
std::int64_t weight_of(const jit::Graph& graph, std::span<const CompiledPlan::Step> steps) {
  constexpr std::int64_t least_of_launch = 4 << 20;
  const auto is_opaque = [](const jit::GraphNode& node) {
    return node.has_routine() || node.kind == jit::NodeKind::library;
  };
  if (std::ranges::any_of(graph.nodes, is_opaque)) return jit::most_elements;
  std::int64_t total = 0;
  for (const auto& [kernel, name, launch] : steps) {
    // A kernel that reduces a broadcast does far more than its bytes show.
    const std::int64_t own =
        std::max({least_of_launch, launch.bytes_read + launch.bytes_written, launch.work});
    total = std::min(total + std::min(own, jit::most_elements), jit::most_elements);
  }
  return total;
}

}  // namespace

CompiledPlan::CompiledPlan(KernelDevice& device, const jit::Graph& written, jit::Plan plan,
                           std::vector<Step> steps)
    : device_(device),
      slot_bytes_(std::move(plan.slot_bytes)),
      result_strides_(std::move(plan.result_strides)),
      steps_(std::move(steps)),
      chains_(std::move(plan.chains)),
      weight_(weight_of(plan.graph, steps_)),
      fault_slot_(plan.fault_slot),
      faults_(std::make_shared<const FaultTexts>(jit::describe_faults(plan.graph))) {
  // The fault buffer is the last slot, and does not come from the pool.
  if (fault_slot_ >= 0) slot_bytes_.pop_back();
  constexpr std::int64_t alignment = 256;
  for (const std::int64_t bytes : slot_bytes_) {
    const std::int64_t rounded =
        jit::ceil_divide(std::max<std::int64_t>(bytes, 0), alignment) * alignment;
    scratch_offsets_.push_back(std::min(scratch_offsets_.back() + rounded, jit::most_elements));
  }
  for (const Step& step : steps_) {
    if (std::ranges::count(step.launch.slots, fault_slot_) > 0) last_check_ = &step.launch;
    if (overwritten_inputs_.empty()) last_harmless_ = &step.launch;
    for (const jit::StoredValue& value : step.launch.stored) {
      if (value.slot < plan.graph.input_slots) overwritten_inputs_.push_back(value.slot);
    }
  }
  if (!device.is_host()) lineages_ = jit::trace_lineages(written, plan.graph);
  if (device.can_record()) find_batches();
}

// A kernel that checks indices is left out, since each run gives it another cell.
void CompiledPlan::find_batches() {
  const auto can_join = [&](const jit::Launch& launch) {
    return !launch.call && std::ranges::count(launch.slots, fault_slot_) == 0;
  };
  for (int first = 0, end = 0; first < std::ssize(steps_); first = end = std::max(end, first + 1)) {
    std::set<int> slots;
    std::set<int> scalars;
    for (; end < std::ssize(steps_) && end - first < most_recorded_launches; ++end) {
      const jit::Launch& launch = steps_[end].launch;
      if (!can_join(launch)) break;
      slots.insert(launch.slots.begin(), launch.slots.end());
      for (const jit::Argument& argument : launch.arguments) {
        if (argument.scalar >= 0) scalars.insert(argument.scalar);
      }
    }
    if (end - first < fewest_recorded_launches) continue;
    batches_.push_back(
        {first, end, {slots.begin(), slots.end()}, {scalars.begin(), scalars.end()}});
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
bool CompiledPlan::launch_recording(const Batch& batch, const Locate& locate,
                                    std::span<const std::uint64_t> scalars) const {
  Recordings::Key key;
  key.reserve(2 * batch.slots.size() + batch.scalars.size());
  for (const int slot : batch.slots) {
    const auto [memory, byte_offset] = locate(slot);
    key.push_back(reinterpret_cast<std::uintptr_t>(memory));
    key.push_back(byte_offset);
  }
  for (const int scalar : batch.scalars) key.push_back(scalars[scalar]);

  auto [recording, is_due] = device_.recordings().find(batch.history, key);
  if (is_due) {
    std::deque<Call> calls;
    std::vector<KernelLaunch> launches;
    for (const Step& step : std::span(steps_).first(batch.end).subspan(batch.first))
      launches.push_back(
          {step.kernel, calls.emplace_back(step.launch, locate, scalars).arguments(false)});
    try {
      recording = device_.record(launches);
      device_.recordings().keep(batch.history, key, recording);
    } catch (const Error& error) {
      log(LogLevel::warning, fmt::format("kernels will be launched one by one: {}", error.what()));
    }
  }
  if (recording != nullptr) recording->launch();
  return recording != nullptr;
}

template <class Locate>
std::shared_ptr<const Verdict> CompiledPlan::launch_all(const Locate& locate_value,
                                                        std::span<const std::uint64_t> scalars,
                                                        Manner manner) const {
  Fault on_host;
  std::optional<Verdicts::Cell> cell;
  if (!device_.is_host()) {
    if (last_check_ != nullptr) cell.emplace(device_.verdicts());
    device_.expect_work(weight_);
  }
  const BufferArgument faults = cell ? cell->place() : BufferArgument{&on_host, 0};
  const auto locate = [&](int slot) { return slot == fault_slot_ ? faults : locate_value(slot); };

  std::shared_ptr<const Verdict> verdict;
  const bool is_traced = Event::are_wanted();
  auto chain = chains_.begin();
  // A trace has an event for each launch.
  auto batch = is_traced ? batches_.end() : batches_.begin();
  for (int number = 0, queued = 0; number < std::ssize(steps_); ++number) {
    const auto& [kernel, name, launch] = steps_[number];
    const bool is_chained = chain != chains_.end() && chain->holds(number);
    if (number > 0 && number >= queued && &launch <= last_harmless_) poll_embedder();
    const Unpolled unpolled(!overwritten_inputs_.empty() && &launch >= last_harmless_);
    std::optional<Event> event;
    if (is_traced)
      event.emplace("launch", name, device_.name(), launch.bytes_read, launch.bytes_written);
    if (batch != batches_.end() && batch->first == number) {
      if (launch_recording(*batch, locate, scalars)) queued = batch->end;
      ++batch;
    }
    // A batch runs as its first launch, and a chain as its last.
    if (is_chained) {
      if (!chain->holds(number + 1)) run_chain(*chain++, locate, scalars, manner.alone);
    } else if (number >= queued) {
      kernel->launch(Call(launch, locate, scalars).arguments(manner.alone));
    }
    if (!launch.call) kernel->count_use();
    counters.launches.add(1);
    counters.bytes_written.add(launch.bytes_written);

    if (&launch != last_check_) continue;
    if (on_host.tag != 0) throw IndexError(on_host.describe(*faults_));
    if (cell) verdict = cell->submit(faults_);
    if (cell && !manner.defers) verdict->enforce();
  }
  return verdict;
}

void CompiledPlan::note_uses(const Arguments& arguments, const Results& results) const {
  for (const Site& input : arguments.inputs) input.buffer->note_use();
  for (const int slot : overwritten_inputs_) arguments.inputs[slot].buffer->note_write();
  for (const std::unique_ptr<Placement>& result : results) {
    if (result != nullptr) result->storage->site.buffer->note_write();
  }
}

void CompiledPlan::pass_on_verdicts(const Arguments& arguments, const Results& results,
                                    const std::shared_ptr<const Verdict>& own) const {
  for (std::size_t k = 0; const jit::Lineage& lineage : *lineages_) {
    std::vector<std::shared_ptr<const Verdict>> causes;
    for (const int slot : lineage.inputs) {
      if (const auto& verdict = arguments.inputs[slot].buffer->verdict) causes.push_back(verdict);
    }
    if (lineage.is_checked) causes.push_back(own);
    const Placement* const result = results[k++].get();
    const Site& site =
        result != nullptr ? result->storage->site : arguments.inputs[lineage.destination];
    site.buffer->verdict = device_.verdicts().join(std::move(causes));
  }
}

template <class Locate>
void CompiledPlan::enqueue(const Locate& locate, const Arguments& arguments,
                           const Results& results) const {
  const bool defers = lineages_.has_value();
  const bool inherits = std::ranges::any_of(
      arguments.inputs, [](const Site& input) { return input.buffer->verdict != nullptr; });
  if (!defers) {
    for (const Site& input : arguments.inputs) input.buffer->verify();
  } else if (inherits) {
    device_.verdicts().make_room();
  }
  std::shared_ptr<const Verdict> own;
  try {
    own = launch_all(locate, arguments.scalars, {.alone = false, .defers = defers});
  } catch (...) {
    note_uses(arguments, results);
    throw;
  }
  note_uses(arguments, results);
  if (defers && (inherits || own != nullptr)) pass_on_verdicts(arguments, results, own);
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
  if (device_.is_host()) {
    launch_all(locate, arguments.scalars, {.alone = false, .defers = false});
  } else {
    enqueue(locate, arguments, results);
  }
  // In this order the pool gives the next run the same addresses.
  while (!temporaries.empty()) temporaries.pop_back();
}

void CompiledPlan::replay(const Replay& arguments) const {
  const auto locate = [&](std::size_t slot) -> BufferArgument {
    if (slot < arguments.inputs.size()) return arguments.inputs[slot];
    return {arguments.scratch.buffer->memory(), scratch_offsets_[slot - arguments.inputs.size()]};
  };
  launch_all(locate, arguments.scalars, {.alone = arguments.alone, .defers = false});
}

}  // namespace ingot::runtime

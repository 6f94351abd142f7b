#include "runtime/execute/compiled_plan.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <functional>

#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "jit/target/subplan.h"
#include "runtime/device/compile_mode.h"
#include "runtime/execute/background.h"
#include "runtime/execute/tiered_kernel.h"
#include "runtime/observe/counters.h"
#include "runtime/observe/events.h"
#include "runtime/observe/profiler.h"
#include "runtime/support/float_mode.h"
#include "runtime/support/polling.h"
#include "runtime/support/threads.h"

namespace ingot::runtime {
namespace {

/// The arguments of one launch, on the stack.
struct Call {
  Call(const jit::Launch& launch, std::span<const std::int64_t> changes, const auto& locate,
       std::span<const std::uint64_t> scalars, std::array<std::int64_t, 2> strip = {})
      : launch(launch), changes(changes) {
    for (std::size_t k = 0; k < launch.slots.size(); ++k) buffers[k] = locate(launch.slots[k]);
    for (std::size_t k = 0; const auto [scalar, size] : launch.arguments) {
      parameters[k++] = scalar >= 0    ? scalars[scalar]
                        : scalar == -1 ? size.at(changes)
                                       : strip[scalar == jit::strip_end];
    }
  }

  [[nodiscard]] LaunchArguments arguments(bool alone) const {
    return {.buffers = {buffers.data(), launch.slots.size()},
            .parameters = {parameters.data(), launch.arguments.size()},
            .groups = launch.groups.at(changes),
            .work = alone ? 0 : launch.work.at(changes)};
  }

  const jit::Launch& launch;
  std::span<const std::int64_t> changes;
  std::array<BufferArgument, most_kernel_arguments> buffers;
  std::array<std::uint64_t, most_kernel_arguments> parameters;
};

/// Runs more groups at each turn, until one of them has written the launch's decisive value.
void launch_until_decided(const CompiledKernel& kernel, const jit::Launch& launch,
                          LaunchArguments slice, BufferArgument votes, std::int64_t count) {
  constexpr int growth = 8;
  const std::int64_t groups = slice.groups;
  const std::int64_t work = slice.work / groups;
  char* const first = static_cast<char*>(votes.memory) + votes.byte_offset;
  const bool decisive = launch.decisive.value_or(false);
  std::memset(first, !decisive, count);
  for (slice.groups = 0; slice.groups < groups && std::memchr(first, decisive, count) == nullptr;) {
    slice.first_group = slice.groups;
    slice.groups = std::min(groups, growth * slice.groups + 1);
    slice.work = work * (slice.groups - slice.first_group);
    kernel.launch(slice);
  }
}

class SubplanCall final : public CompiledKernel {
 public:
  explicit SubplanCall(jit::LibraryCall call) : call_(std::move(call)) {}

  void launch(const LaunchArguments& arguments) const override {
    std::vector<jit::Subplan::Memory> buffers;
    for (const auto [memory, byte_offset] : arguments.buffers) {
      const std::size_t k = buffers.size();
      const jit::Window& window = k < call_.operands.size() ? call_.operands[k] : call_.result;
      buffers.push_back({memory, byte_offset + window.offset * jit::bytes_of(window.type)});
    }
    call_.subplan->run(buffers, arguments.work == 0);
  }

 private:
  jit::LibraryCall call_;
};

}  // namespace

CompiledPlan::CompiledPlan(std::shared_ptr<const PlanCode> code, std::vector<std::int64_t> changes)
    : code_(std::move(code)),
      device_(code_->device),
      changes_(std::move(changes)),
      scratch_offsets_(code_->slot_bytes.size() + 1) {
  settle();
}

void CompiledPlan::settle() {
  constexpr std::int64_t alignment = 256;
  work_ = 0;
  for (std::size_t k = 0; k < code_->slot_bytes.size(); ++k) {
    const std::int64_t bytes = std::max<std::int64_t>(at(code_->slot_bytes[k]), 0);
    scratch_offsets_[k + 1] = std::min(
        scratch_offsets_[k] + jit::ceil_divide(bytes, alignment) * alignment, jit::most_elements);
  }
  for (std::size_t k = 0; k < code_->steps.size(); ++k) {
    const jit::Launch& launch = code_->steps[k].launch;
    if (!launch.call) {
      work_ += static_cast<double>(at(launch.work));
      continue;
    }
    calls_.resize(code_->steps.size());
    const jit::LibraryCall call = resolve(*launch.call, std::bind_front(&CompiledPlan::at, this));
    calls_[k] = call.subplan != nullptr ? std::make_shared<SubplanCall>(call) : device_.bind(call);
  }
  histories_.assign(code_->batches.size(), {});
  is_brief_ = device_.is_host() && calls_.empty() && code_->chains.empty() &&
              code_->fault_slot < 0 && work_ < 2 * least_thread_work;
  if (device_.is_host()) return;
  weight_ = weight();
  if (!code_->fault_causes.empty()) faults_ = std::make_shared<const FaultTexts>(fault_texts());
}

FaultTexts CompiledPlan::fault_texts() const {
  FaultTexts texts;
  for (const auto& [tag, cause] : code_->fault_causes)
    texts[tag] = cause.describe(cause.extent ? at(*cause.extent) : 0);
  return texts;
}

/// The bytes that a GPU could move while it runs the plan.
std::int64_t CompiledPlan::weight() const {
  constexpr std::int64_t least_of_launch = 4 << 20;
  if (code_->is_opaque) return jit::most_elements;
  std::int64_t total = 0;
  for (const auto& [kernel, name, launch] : code_->steps) {
    // A kernel that reduces a broadcast does far more than its bytes show.
    const std::int64_t own = std::max(
        {least_of_launch, at(launch.bytes_read) + at(launch.bytes_written), at(launch.work)});
    total = std::min(total + std::min(own, jit::most_elements), jit::most_elements);
  }
  return total;
}

LaunchProfile CompiledPlan::profile_of(int first, int last) const {
  LaunchProfile profile = {.device = device_.name()};
  for (const auto& [kernel, name, launch] :
       std::span(code_->steps).first(last + 1).subspan(first)) {
    const bool is_first = profile.name.empty();
    profile.name += (is_first ? "" : " ") + name;
    profile.expression += (is_first ? "" : "; ") + launch.kernel.summary;
    profile.bytes += at(launch.bytes_read) + at(launch.bytes_written);
  }
  return profile;
}

bool CompiledPlan::is_outgrown() const {
  return code_->patience && work_ * static_cast<double>(runs_.load(std::memory_order_relaxed)) >
                                static_cast<double>(*code_->patience);
}

void CompiledPlan::choose_paths(CompileMode mode) const {
  // For each kernel that is not compiled, the instructions that one thread would run.
  std::vector<std::pair<const TieredKernel*, double>> quick;
  for (const auto& [kernel, name, launch] : code_->steps) {
    if (launch.call || !kernel->is_interpreted()) continue;
    const auto* const tiered = static_cast<const TieredKernel*>(kernel.get());
    if (mode != CompileMode::wait) tiered->quick();
    if (mode == CompileMode::never) continue;
    const auto sharers = static_cast<double>(std::min<std::int64_t>(at(launch.groups), threads()));
    const double work = static_cast<double>(at(launch.work)) / sharers;
    const auto known = std::ranges::find(quick, tiered, &decltype(quick)::value_type::first);
    known != quick.end() ? void(known->second += work) : void(quick.emplace_back(tiered, work));
  }
  if (quick.empty() && mode != CompileMode::never) code_->is_compiled = true;
  std::erase_if(quick, [&](const auto& each) {
    return mode == CompileMode::automatic && !each.first->is_due(each.second);
  });
  if (quick.empty()) return;

  std::ranges::sort(quick, std::greater<>(), [](const auto& each) { return each.first->length(); });
  const Stopwatch stopwatch(Stopwatch::Work::compiling);
  const ForksHeld held;
  device_.compile_side_by_side(quick.size(), static_cast<int>(quick.size()), [&](std::size_t k) {
    poll();
    mode == CompileMode::wait ? quick[k].first->compile() : quick[k].first->try_to_compile();
  });
  if (mode == CompileMode::wait) code_->is_compiled = true;
}

void CompiledPlan::warm() const {
  if (device_.has_quick_path())
    choose_paths(compile_mode() == CompileMode::never ? CompileMode::never : CompileMode::wait);
}

template <class Locate>
void CompiledPlan::run_chain(const jit::Chain& chain, const Locate& locate,
                             std::span<const std::uint64_t> scalars, bool alone) const {
  // Without a worker, the local values lie where they would if they were whole.
  const auto run_strip = [&](const jit::Chain::Strip& strip, std::optional<int> worker) {
    for (const auto [link, begin, end] : strip) {
      if (begin == end) continue;
      const PlanCode::Step& step = code_->steps[chain.first + link];
      Call call(step.launch, changes_, locate, scalars, {begin, end});
      for (const jit::Launch::Local& local : step.launch.locals) {
        if (worker)
          call.buffers[local.buffer].byte_offset +=
              *worker * chain.region_bytes - strip[local.link].begin * local.row_bytes;
      }
      step.kernel->launch(call.arguments(true));
    }
  };
  for (const jit::Chain::Strip& strip : chain.scattered) run_strip(strip, std::nullopt);
  std::atomic<std::size_t> next = 0;
  Vigil vigil;
  const auto work = [&](int worker) {
    const Vigil::Share share(&vigil);
    for (std::size_t k = next++; k < chain.strips.size() && !Vigil::should_give_up(); k = next++)
      run_strip(chain.strips[k], worker);
  };
  device_.run_side_by_side(alone ? 1 : chain.workers, std::ref(work));
  vigil.finish();
}

int CompiledPlan::end_of_side_by_side(int first) const {
  // Roughly the instructions that a library spends on a byte.
  constexpr std::int64_t work_for_byte = 8;
  std::int64_t total = 0;
  std::int64_t largest = 0;
  int end = first;
  for (; end < code_->independent_until[first]; ++end) {
    const jit::Launch& launch = code_->steps[end].launch;
    const std::int64_t work =
        launch.call ? work_for_byte * (at(launch.bytes_read) + at(launch.bytes_written))
                    : at(launch.work);
    if (!launch.call && std::min(at(launch.groups), work / least_thread_work) >= threads()) break;
    total += work;
    largest = std::max(largest, work);
  }
  return total - largest >= least_thread_work ? end : first;
}

template <class Locate>
void CompiledPlan::run_side_by_side(int first, int end, const Locate& locate,
                                    std::span<const std::uint64_t> scalars) const {
  std::vector<std::exception_ptr> failures(end - first);
  std::atomic<int> next = first;
  Vigil vigil;
  const auto work = [&](int /*worker*/) {
    const Vigil::Share share(&vigil);
    for (int k = next++; k < end && !Vigil::should_give_up(); k = next++) {
      const auto& [kernel, name, launch] = code_->steps[k];
      try {
        (launch.call ? calls_[k] : kernel)
            ->launch(Call(launch, changes_, locate, scalars).arguments(false));
      } catch (...) {
        failures[k - first] = std::current_exception();
      }
    }
  };
  device_.run_side_by_side(end - first, std::ref(work));
  vigil.finish();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

template <class Locate>
bool CompiledPlan::launch_recording(std::size_t batch_number, const Locate& locate,
                                    std::span<const std::uint64_t> scalars) const {
  const PlanCode::Batch& batch = code_->batches[batch_number];
  Recordings::Key key;
  key.reserve(2 * batch.slots.size() + batch.scalars.size());
  for (const int slot : batch.slots) {
    const auto [memory, byte_offset] = locate(slot);
    key.push_back(reinterpret_cast<std::uintptr_t>(memory));
    key.push_back(byte_offset);
  }
  for (const int scalar : batch.scalars) key.push_back(scalars[scalar]);

  auto [recording, is_due] = device_.recordings().find(histories_[batch_number], key);
  if (is_due) {
    std::deque<Call> calls;
    std::vector<KernelLaunch> launches;
    for (const PlanCode::Step& step : std::span(code_->steps).first(batch.end).subspan(batch.first))
      launches.push_back(
          {step.kernel,
           calls.emplace_back(step.launch, changes_, locate, scalars).arguments(false)});
    try {
      recording = device_.record(launches);
      device_.recordings().keep(histories_[batch_number], key, recording);
    } catch (const Error& error) {
      log(LogLevel::warning, fmt::format("kernels will be launched one by one: {}", error.what()));
    }
  }
  if (recording != nullptr) recording->launch();
  return recording != nullptr;
}

template <class Locate>
[[gnu::always_inline]] inline bool CompiledPlan::call_directly(
    const Locate& locate, std::span<const std::uint64_t> scalars) const {
  const auto is_plain = [](const PlanCode::Step& step) {
    return step.kernel->plain_function() != nullptr;
  };
  if (!is_brief_ || !std::ranges::all_of(code_->steps, is_plain) || Event::are_wanted() ||
      Profiler::current() != nullptr || compile_mode() == CompileMode::never)
    return false;
  check_stop();
  if (code_->patience) runs_.fetch_add(1, std::memory_order_relaxed);
  const IeeeMode mode;
  std::int64_t written = 0;
  for (const auto& [kernel, name, launch] : code_->steps) {
    std::array<std::uint64_t, most_kernel_arguments> words;
    auto* word = words.begin();
    for (const int slot : launch.slots) {
      const auto [memory, byte_offset] = locate(slot);
      *word++ = reinterpret_cast<std::uintptr_t>(memory) + byte_offset;
    }
    for (const auto [scalar, size] : launch.arguments)
      *word++ = scalar >= 0 ? scalars[scalar] : at(size);
    kernel->plain_function()(words.data(), 0, at(launch.groups), nullptr);
    kernel->count_use();
    written += at(launch.bytes_written);
  }
  counters.launches.add(std::ssize(code_->steps));
  counters.bytes_written.add(written);
  return true;
}

template <class Locate>
std::shared_ptr<const Verdict> CompiledPlan::launch_all(const Locate& locate_value,
                                                        std::span<const std::uint64_t> scalars,
                                                        Manner manner) const {
  check_stop();
  if (!code_->is_compiled.load(std::memory_order_relaxed)) choose_paths(compile_mode_in_force());
  if (code_->patience) runs_.fetch_add(1, std::memory_order_relaxed);
  Fault on_host;
  std::optional<Verdicts::Cell> cell;
  if (!device_.is_host()) {
    if (code_->last_check != nullptr) cell.emplace(device_.verdicts());
    device_.expect_work(weight_);
  }
  const BufferArgument faults = cell ? cell->place() : BufferArgument{&on_host, 0};
  const auto locate = [&](int slot) {
    return slot == code_->fault_slot ? faults : locate_value(slot);
  };

  std::shared_ptr<const Verdict> verdict;
  const bool is_traced = Event::are_wanted();
  auto chain = code_->chains.begin();
  Profiler* const profiler = Profiler::current();
  // A trace and a profile have an entry for each launch.
  auto batch = is_traced || profiler != nullptr ? code_->batches.end() : code_->batches.begin();
  // A kernel on the quick path may wait for the compiler, which a worker must not do.
  const bool may_overlap = code_->steps.size() > 1 && device_.is_host() && !manner.alone &&
                           !is_traced && profiler == nullptr &&
                           code_->is_compiled.load(std::memory_order_relaxed);
  for (int number = 0, queued = 0; number < std::ssize(code_->steps); ++number) {
    const auto& [kernel, name, launch] = code_->steps[number];
    const bool is_chained = chain != code_->chains.end() && chain->holds(number);
    if (number > 0 && number >= queued && &launch <= code_->last_harmless) poll();
    const Overwriting overwriting(code_->overwrites && &launch >= code_->last_harmless);
    std::optional<Event> event;
    if (is_traced)
      event.emplace("launch", name, device_.name(), at(launch.bytes_read),
                    at(launch.bytes_written));
    std::optional<Profiler::Timer> timer;
    if (profiler != nullptr && !(is_chained && chain->holds(number + 1))) [[unlikely]] {
      device_.synchronize();
      timer.emplace(*profiler, profile_of(is_chained ? chain->first : number, number));
    }
    if (batch != code_->batches.end() && batch->first == number) {
      if (launch_recording(batch - code_->batches.begin(), locate, scalars)) queued = batch->end;
      ++batch;
    }
    if (may_overlap && number >= queued && code_->independent_until[number] > number + 1) {
      queued = end_of_side_by_side(number);
      if (queued > number) run_side_by_side(number, queued, locate, scalars);
    }
    if (!launch.call && kernel->is_interpreted()) counters.interpreted.add(1);
    // A batch runs as its first launch, and a chain as its last.
    if (is_chained) {
      if (!chain->holds(number + 1)) run_chain(*chain++, locate, scalars, manner.alone);
    } else if (number >= queued && launch.decisive && device_.has_quick_path()) {
      launch_until_decided(*kernel, launch,
                           Call(launch, changes_, locate, scalars).arguments(manner.alone),
                           locate(launch.stored[0].slot), at(launch.bytes_written));
    } else if (number >= queued) {
      (launch.call ? calls_[number] : kernel)
          ->launch(Call(launch, changes_, locate, scalars).arguments(manner.alone));
    }
    if (timer) device_.synchronize();
    if (!launch.call) kernel->count_use();
    counters.launches.add(1);
    counters.bytes_written.add(at(launch.bytes_written));

    if (&launch != code_->last_check) continue;
    if (on_host.tag != 0) throw IndexError(on_host.describe(fault_texts()));
    if (cell) verdict = cell->submit(faults_);
    if (cell && !manner.defers) verdict->enforce();
  }
  return verdict;
}

void CompiledPlan::note_uses(const Arguments& arguments, const Results& results) const {
  for (const Site& input : arguments.inputs) input.buffer->note_use();
  for (const int slot : code_->overwritten_inputs) arguments.inputs[slot].buffer->note_write();
  for (const std::unique_ptr<Placement>& result : results) {
    if (result != nullptr) result->storage->site.buffer->note_write();
  }
}

void CompiledPlan::pass_on_verdicts(const Arguments& arguments, const Results& results,
                                    const std::shared_ptr<const Verdict>& own) const {
  for (std::size_t k = 0; const jit::Lineage& lineage : *code_->lineages) {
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
  const bool defers = code_->lineages.has_value();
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
  for (std::size_t slot = 0; slot < code_->slot_bytes.size(); ++slot) {
    if (code_->slot_bytes[slot].is(jit::no_buffer)) {
      results.emplace_back();
      continue;
    }
    Ref<Buffer> buffer = device_.pool().allocate(at(code_->slot_bytes[slot]));
    if (slot < code_->result_strides.size()) {
      Strides strides;
      for (const jit::Size stride : code_->result_strides[slot]) strides.push_back(at(stride));
      results.emplace_back(new Placement(Placement::filling(std::move(buffer), strides)));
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
  if (!device_.is_host()) {
    enqueue(locate, arguments, results);
  } else if (!call_directly(locate, arguments.scalars)) {
    launch_all(locate, arguments.scalars, {.alone = false, .defers = false});
  }
  // In this order the pool gives the next run the same addresses.
  while (!temporaries.empty()) temporaries.pop_back();
}

void CompiledPlan::replay(const Replay& arguments) const {
  const auto locate = [&](std::size_t slot) -> BufferArgument {
    if (slot < arguments.inputs.size()) return arguments.inputs[slot];
    return {arguments.scratch.buffer->memory(), scratch_offsets_[slot - arguments.inputs.size()]};
  };
  if (call_directly(locate, arguments.scalars)) return;
  launch_all(locate, arguments.scalars, {.alone = arguments.alone, .defers = false});
}

}  // namespace ingot::runtime

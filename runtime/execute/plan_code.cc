#include "runtime/execute/plan_code.h"

#include <algorithm>
#include <set>

#include "runtime/execute/recordings.h"

namespace ingot::runtime {
namespace {

/// A plan for one shape may be a fifth faster. These are five times what it would take to compile
/// one of its kernels and to plan one of its launches, in instructions.
constexpr std::int64_t patience_for_kernel = 50'000'000;
constexpr std::int64_t patience_for_launch = 2'000'000;

// A kernel that checks indices is left out, since each run gives it another cell.
std::vector<PlanCode::Batch> find_batches(std::span<const PlanCode::Step> steps, int fault_slot) {
  std::vector<PlanCode::Batch> batches;
  const auto can_join = [&](const jit::Launch& launch) {
    return !launch.call && std::ranges::count(launch.slots, fault_slot) == 0;
  };
  for (int first = 0, end = 0; first < std::ssize(steps); first = end = std::max(end, first + 1)) {
    std::set<int> slots;
    std::set<int> scalars;
    for (; end < std::ssize(steps) && end - first < most_recorded_launches; ++end) {
      const jit::Launch& launch = steps[end].launch;
      if (!can_join(launch)) break;
      slots.insert(launch.slots.begin(), launch.slots.end());
      for (const jit::Argument& argument : launch.arguments) {
        if (argument.scalar >= 0) scalars.insert(argument.scalar);
      }
    }
    if (end - first < fewest_recorded_launches) continue;
    batches.push_back({first, end, {slots.begin(), slots.end()}, {scalars.begin(), scalars.end()}});
  }
  return batches;
}

/// A launch that checks, or writes an input, stays in its turn, so that a failure changes nothing.
std::vector<int> find_independent(const jit::Plan& plan, std::span<const jit::Chain> chains) {
  const int count = static_cast<int>(plan.launches.size());
  std::vector<int> until(count);
  // The next launch that uses each slot, and the next that writes it.
  std::map<int, int> next_use;
  std::map<int, int> next_write;
  for (int number = count - 1, end = count; number >= 0; --number) {
    const jit::Launch& launch = plan.launches[number];
    bool is_free =
        (!launch.call || launch.call->subplan == nullptr) &&
        std::ranges::none_of(chains, [&](const jit::Chain& chain) { return chain.holds(number); });
    for (std::size_t k = 0; k < launch.slots.size(); ++k) {
      const int slot = launch.slots[k];
      const std::map<int, int>& conflicts = launch.reads(k) ? next_write : next_use;
      if (const auto found = conflicts.find(slot); found != conflicts.end())
        end = std::min(end, found->second);
      is_free &= slot != plan.fault_slot && (launch.reads(k) || slot >= plan.graph.input_slots);
    }
    for (std::size_t k = 0; k < launch.slots.size(); ++k) {
      next_use[launch.slots[k]] = number;
      if (!launch.reads(k)) next_write[launch.slots[k]] = number;
    }
    until[number] = end = is_free ? end : number;
  }
  return until;
}

void keep_sizes(PlanCode& code, jit::Formulas& formulas) {
  const auto keep = [&](jit::Size& size) { size = formulas.keep(size); };
  const auto keep_all = [&](jit::Sizes& sizes) { std::ranges::for_each(sizes, keep); };
  const auto keep_window = [&](jit::WindowOf<jit::Size>& window) {
    keep_all(window.shape);
    keep_all(window.strides);
    keep(window.offset);
  };
  keep_all(code.slot_bytes);
  std::ranges::for_each(code.result_strides, keep_all);
  for (auto& [tag, cause] : code.fault_causes) {
    if (cause.extent) keep(*cause.extent);
  }
  for (auto& [kernel, name, launch] : code.steps) {
    std::ranges::for_each(launch.arguments, keep, &jit::Argument::size);
    for (jit::Size* size :
         {&launch.groups, &launch.work, &launch.bytes_read, &launch.bytes_written})
      keep(*size);
    if (!launch.call) continue;
    std::ranges::for_each(launch.call->operands, keep_window);
    keep_window(launch.call->result);
  }
}

}  // namespace

PlanCode::PlanCode(KernelDevice& device, const jit::Graph& written, jit::Plan plan,
                   std::vector<std::shared_ptr<CompiledKernel>> kernels, jit::Formulas* formulas)
    : device(device),
      slot_bytes(std::move(plan.slot_bytes)),
      result_strides(std::move(plan.result_strides)),
      chains(std::move(plan.chains)),
      overwrites(std::ranges::any_of(written.nodes, &jit::GraphNode::overwrites)),
      fault_slot(plan.fault_slot),
      fault_causes(jit::fault_causes(plan.graph)),
      is_opaque(std::ranges::any_of(plan.graph.nodes,
                                    [](const jit::GraphNode& node) {
                                      return node.has_routine() ||
                                             node.kind == jit::NodeKind::library;
                                    })),
      routines(routines_of(written)),
      is_compiled(!device.has_quick_path()) {
  if (device.is_host()) independent_until = find_independent(plan, chains);
  // The fault buffer is the last slot, and does not come from the pool.
  if (fault_slot >= 0) slot_bytes.pop_back();
  for (jit::Launch& launch : plan.launches) {
    std::string name = launch.name();
    jit::Kernel summary;
    summary.summary = std::move(launch.kernel.summary);
    launch.kernel = std::move(summary);
    steps.push_back({kernels[steps.size()], std::move(name), std::move(launch)});
  }
  for (const Step& step : steps) {
    if (std::ranges::count(step.launch.slots, fault_slot) > 0) last_check = &step.launch;
    if (overwritten_inputs.empty() || !overwrites) last_harmless = &step.launch;
    for (const jit::StoredValue& value : step.launch.stored) {
      if (value.slot < plan.graph.input_slots) overwritten_inputs.push_back(value.slot);
    }
  }
  if (!device.is_host()) lineages = jit::trace_lineages(written, plan.graph);
  if (device.can_record()) batches = find_batches(steps, fault_slot);
  if (formulas == nullptr) return;
  keep_sizes(*this, *formulas);
  patience = std::ssize(std::set(kernels.begin(), kernels.end())) * patience_for_kernel +
             std::ssize(steps) * patience_for_launch;
}

}  // namespace ingot::runtime

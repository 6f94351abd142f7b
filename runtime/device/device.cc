#include "runtime/device/device.h"

#include "jit/graph/graph.h"
#include "jit/target/subplan.h"
#include "runtime/device/budget.h"

namespace ingot::runtime {

void Executable::charge_for(const jit::Tape& tape, const Device& device) const {
  if (Budget::current() == nullptr || !device.has_values()) return;
  if (work_ < 0) {
    const Demand demand(jit::decode(tape), device.plans_for() != nullptr);
    library_bytes_ = demand.scratch_bytes;
    work_ = demand.work;
  }
  charge(work_, library_bytes_);
}

Routines routines_of(const jit::Graph& graph) {
  Routines routines;
  const auto hold = [&](const auto& named) {
    named.retain();
    routines.emplace_back(&named, [](const auto* held) { held->release(); });
  };
  for (const jit::GraphNode& node : graph.nodes) {
    if (node.has_routine()) hold(node.routine());
    if (node.subplan() != nullptr) hold(*node.subplan());
  }
  return routines;
}

std::shared_ptr<Executable> Device::executable(const jit::Tape& tape, Fit fit) {
  std::shared_ptr<Executable> found = plans_.get(tape, [&] { return prepare(tape, fit); });
  if (fit == Fit::exact ? !found->is_general() : !found->is_outgrown()) return found;
  plans_.erase(tape);
  return plans_.get(tape, [&] { return prepare(tape, Fit::exact); });
}

}  // namespace ingot::runtime

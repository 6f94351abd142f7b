#include "jit/plan/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "jit/lower/warp.h"
#include "jit/support/fail.h"

namespace ingot::jit {
void verify(const Plan& plan) {
  const auto require = [&](bool condition, int slot, std::string_view otherwise) {
    if (condition) return;
    fail<InternalError>("internal error: {} {}\n{}", slot_name(plan.graph, slot), otherwise,
                        to_string(plan));
  };
  const int inputs = plan.graph.input_slots;
  std::vector<bool> filled(inputs, true);
  filled.resize(inputs + plan.slot_bytes.size());
  for (const Launch& launch : plan.launches) {
    for (std::size_t k = 0; k < launch.slots.size(); ++k) {
      require(!launch.reads(k) || filled[launch.slots[k]], launch.slots[k],
              "is read before it is written");
    }
    for (const int slot : launch.slots) filled[slot] = true;
    for (const StoredValue& value : launch.stored) filled[value.slot] = true;
  }
  for (int k = 0; k < std::ssize(plan.graph.results); ++k) {
    require(filled[inputs + k] || plan.slot_bytes[k] <= 0, inputs + k, "is never written");
  }
}

std::string to_string(const Plan& plan, bool for_gpu) {
  std::string text;
  for (int number = 1; const Launch& launch : plan.launches) {
    std::vector<std::string> sources;
    std::vector<std::string> workspace;
    for (std::size_t k = 0; k < launch.slots.size(); ++k) {
      if (launch.reads(k)) sources.push_back(slot_name(plan.graph, launch.slots[k]));
      if (!launch.reads(k) && launch.stored.empty())
        workspace.push_back(slot_name(plan.graph, launch.slots[k]));
    }
    std::string how = launch.call
                          ? "by " + launch.library
                          : fmt::format("{} group{} of {} lanes", launch.groups,
                                        launch.groups.is(1) ? "" : "s", launch.kernel.lanes);
    for (const Chain& chain : plan.chains) {
      if (chain.holds(number - 1))
        how = fmt::format("{} lanes, in {} strips that each pass through launches {} to {}",
                          launch.kernel.lanes, chain.strips.size() + chain.scattered.size(),
                          chain.first + 1, chain.first + chain.count);
    }
    text += fmt::format("launch {}: {}, {}\n  {}\n", number++, launch.name(), how,
                        launch.kernel.summary);
    if (for_gpu && !launch.call)
      text += fmt::format("  {}\n", describe_accesses(launch.kernel, launch.arguments));
    text +=
        fmt::format("  reads {} bytes{}{}\n  writes {} bytes{}{}\n", launch.bytes_read,
                    sources.empty() ? "" : " of ", fmt::join(sources, ", "), launch.bytes_written,
                    workspace.empty() ? "" : " to ", fmt::join(workspace, ", "));
    for (const StoredValue& value : launch.stored) {
      text += fmt::format("    %{}: {} to {}, because {}\n", value.node,
                          type_text(plan.graph[value.node]), slot_name(plan.graph, value.slot),
                          explain(value.reason));
    }
  }
  return text.empty() ? "nothing to launch\n" : text;
}

}  // namespace ingot::jit

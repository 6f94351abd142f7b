#include "jit/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "jit/fail.h"
#include "jit/warp.h"

namespace ingot::jit {
namespace {

std::string_view explain(Reason reason) {
  switch (reason) {
    case Reason::result: return "it is a result";
    case Reason::recomputed:
      return "computing it again at each use would cost more than storing it";
    case Reason::too_much_code: return "the kernel that uses it is as large as kernels get";
    case Reason::too_many_parameters: return "the kernel that uses it has no room for more inputs";
    case Reason::too_few_rows:
      return "many groups need each of its few values, and one computes them";
    case Reason::partial:
      return "a long reduction runs in blocks, and these are the blocks' results";
    case Reason::scan: return "each element of a scan needs those before it";
    case Reason::scatter: return "a scatter writes where its indices say, not where it is read";
    case Reason::scattered_into:
      return "an update needs a copy of an array that cannot be overwritten";
    case Reason::checked:
      return "every index is checked first, and the kernel that uses it may skip some";
    case Reason::table: return "a function or a library may read any of its elements";
    case Reason::library: return "a library writes it";
    case Reason::overlap: return "it reads memory that is about to be overwritten";
  }
  return {};
}

std::string slot_name(const Plan& plan, int slot) {
  const int own = slot - plan.graph.input_slots;
  const int results = static_cast<int>(plan.graph.results.size());
  if (own < 0) return fmt::format("input{}", slot);
  return own < results ? fmt::format("result{}", own) : fmt::format("temporary{}", own - results);
}

}  // namespace

void verify(const Plan& plan) {
  const auto require = [&](bool condition, int slot, std::string_view otherwise) {
    if (condition) return;
    fail<InternalError>("internal error: {} {}\n{}", slot_name(plan, slot), otherwise,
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
      if (launch.reads(k)) sources.push_back(slot_name(plan, launch.slots[k]));
      if (!launch.reads(k) && launch.stored.empty())
        workspace.push_back(slot_name(plan, launch.slots[k]));
    }
    std::string how = launch.call ? "by " + launch.library
                                  : fmt::format("{} group{} of {} lanes", launch.groups,
                                                launch.groups == 1 ? "" : "s", launch.kernel.lanes);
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
                          type_text(plan.graph[value.node]), slot_name(plan, value.slot),
                          explain(value.reason));
    }
  }
  return text.empty() ? "nothing to launch\n" : text;
}

}  // namespace ingot::jit

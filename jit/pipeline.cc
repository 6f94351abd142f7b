#include "jit/pipeline.h"

#include <algorithm>
#include <type_traits>

#include "jit/passes/checks.h"
#include "jit/passes/copies.h"
#include "jit/passes/cse.h"
#include "jit/passes/library_operands.h"
#include "jit/passes/narrow.h"
#include "jit/passes/products.h"
#include "jit/passes/split.h"
#include "jit/passes/spread.h"
#include "jit/passes/transforms.h"
#include "jit/passes/updates.h"
#include "jit/plan/launches.h"
#include "jit/schedule/strips.h"

namespace ingot::jit {
namespace {

/// The program on its way. Each of the last three members is set by the pass of that name.
struct Compilation {
  const Target& target;
  const Winners& earlier;
  Graph graph;
  Fusion fusion = {};
  Memory memory = {};
  Plan plan = {};
};

struct Pass {
  std::string_view name;
  void (*run)(Compilation& c);
  std::string (*print)(const Compilation& c) = [](const Compilation& c) {
    return to_string(c.graph);
  };
};

/// Runs a function from a graph to a graph, which may also take the target.
template <auto pass>
void rewrite(Compilation& c) {
  if constexpr (std::is_invocable_v<decltype(pass), Graph>) {
    c.graph = pass(std::move(c.graph));
  } else {
    c.graph = pass(std::move(c.graph), c.target);
  }
}

constexpr Pass passes[] = {
    // The graph as the program recorded it.
    {"record", [](Compilation& /*c*/) {}},
    {"products", rewrite<generate_products>},
    {"transforms", rewrite<generate_transforms>},
    {"cse", rewrite<eliminate_common_subexpressions>},
    {"narrow", rewrite<narrow_to_slices>},
    {"cse_again", rewrite<eliminate_common_subexpressions>},
    // From here on a node may have `must_store`, which a pass has to keep.
    {"checks", rewrite<complete_checks>},
    {"updates", rewrite<plan_updates>},
    {"spread", rewrite<spread_small_operands>},
    {"split", rewrite<split_long_axes>},
    {"library_operands", rewrite<place_library_operands>},
    {"copies", rewrite<drop_needless_copies>},
    {"fusion",
     [](Compilation& c) {
       verify(c.graph);
       c.fusion = fuse_into_chains(c.graph, c.target);
     },
     [](const Compilation& c) { return to_string(c.graph, c.fusion); }},
    {"memory", [](Compilation& c) { c.memory = assign_memory(c.graph, c.target, c.fusion); },
     [](const Compilation& c) { return to_string(c.graph, c.memory); }},
    {"plan",
     [](Compilation& c) {
       c.plan = assemble_plan({c.graph, c.target, c.fusion, c.memory}, c.earlier);
     },
     [](const Compilation& c) { return to_string(c.plan, c.target.is_gpu()); }},
};

}  // namespace

Plan make_plan(const Graph& graph, const Target& target, const PassObserver& observer,
               const Winners& earlier) {
  const Recycler recycler;
  Compilation compilation = {target, earlier, graph};
  for (const Pass& pass : passes) {
    pass.run(compilation);
    if (!observer) continue;
    observer(pass.name, pass.print(compilation));
    verify(compilation.graph);
  }
  return std::move(compilation.plan);
}

std::vector<std::string_view> pass_names() {
  std::vector<std::string_view> names;
  for (const Pass& pass : passes) names.push_back(pass.name);
  return names;
}

}  // namespace ingot::jit

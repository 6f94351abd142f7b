#include "jit/plan/launches.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>

#include "jit/lower/cost.h"
#include "jit/lower/lower.h"
#include "jit/schedule/strips.h"
#include "jit/sort/sort.h"
#include "jit/support/fail.h"
#include "jit/support/interruption.h"

namespace ingot::jit {
namespace {

/// Rows that are jammed together give up streaming, so they must save a good deal.
constexpr double jamming_penalty = 1.2;
/// Roughly the instructions of one round of a sort, for each element.
constexpr int sort_element_work = 40;

/// Each slot counts once, by its largest read, since neighbouring reads meet in the cache.
Size bytes_read(const Fused& fused, const Cluster& cluster) {
  std::map<int, Size> slots;
  for (const Use& read : cluster.reads) {
    const Place& place = fused.memory.places[read.node];
    if (place.slot < 0) continue;
    Size bytes = bytes_of(fused.graph[read.node].type);
    for (std::size_t axis = 0; axis < read.index.size(); ++axis) {
      const Range range = fused.fusion.algebra.range(read.index[axis]);
      if (place.strides[axis] != 0) bytes *= range.high - range.low + 1;
    }
    slots[place.slot] = larger(slots[place.slot], bytes);
  }
  Size total = 0;
  for (const auto& [slot, bytes] : slots) total += bytes;
  return total;
}

void add_library_call(Launch& launch, const Fused& fused, NodeId id) {
  const GraphNode& node = fused.graph[id];
  launch.call = *node.call;
  launch.library = node.subplan() != nullptr ? "its own plan"
                   : fused.target.library_for_call != nullptr
                       ? fused.target.library_for_call(resolve(*node.call, &Size::value))
                       : fused.target.library_for(node.procedure());
  for (std::size_t k = 0; k < node.operands.size(); ++k) {
    const Place& place = fused.memory.places[node.operands[k]];
    launch.call->operands[k].offset += place.offset;
    launch.slots.push_back(place.slot);
  }
  launch.slots.push_back(fused.memory.places[id].slot);
  launch.work = INT64_MAX;
}

/// Whether whole steps of the lanes can bring the stores to a boundary. Where an unrolled loop is
/// part of an axis and a border comes before it, they may always lie between two.
bool can_stream(const Schedule& schedule, const IndexAlgebra& algebra) {
  if (schedule.jammed) return false;
  for (const Nest& nest : schedule.nests) {
    for (const Loop& loop : nest.loops) {
      const auto is_shared = [&](Index axis) {
        return algebra.depends_on(axis, loop.variable) && algebra.variables(axis).size() > 1;
      };
      if (schedule.nests.size() > 1 && loop.mode == Loop::Mode::unrolled &&
          std::ranges::any_of(nest.index, is_shared))
        return false;
    }
  }
  return true;
}

/// The work of the graph at hand, as it would grow with the number of elements.
Size in_proportion(double work, Size elements) {
  const auto whole = static_cast<std::int64_t>(std::clamp(work, 1.0, 0x1p56));
  if (whole >= elements.value())
    return elements * (whole / elements.value()) + whole % elements.value();
  return elements.is_constant() ? whole : elements / (elements.value() / whole);
}

/// What a cluster's `Code::product` instructions take, which the estimate of its kernel leaves out.
double block_product_work(const Fused& fused, const Cluster& cluster) {
  if (!cluster.tiling || !fused.target.block_products) return 0;
  double work = 0;
  for (const TiledProduct& product : cluster.tiling->products) {
    const GraphNode& node = fused.graph[product.node];
    work += node.size().estimate() * product.terms.estimate() * bytes_of(node.type) /
            fused.target.vector_bytes;
  }
  return work;
}

std::vector<std::int64_t> looks_of(const Fused& fused, const Cluster& cluster,
                                   std::size_t schedules) {
  List<std::int64_t> looks;
  append_keys(looks, cluster.shape);
  looks.insert(looks.end(), {static_cast<std::int64_t>(schedules),
                             std::bit_cast<std::int64_t>(cluster.work), cluster.widest});
  for (const Use& read : cluster.reads) {
    append_keys(looks, fused.graph[read.node].shape);
    append_keys(looks, fused.memory.places[read.node].strides);
  }
  return {looks.begin(), looks.end()};
}

/// Lowers each schedule, and keeps the cheapest.
void add_kernel(Launch& launch, const Fused& fused, const Cluster& cluster, const Chain* chain,
                Winners& winners, const Winners& earlier) {
  const std::int64_t cache = fused.target.cache_bytes;
  const bool fresh = std::ranges::none_of(cluster.stored, [&](NodeId id) {
    const NodeKind kind = fused.graph[id].kind;
    return kind == NodeKind::scatter || kind == NodeKind::assign || kind == NodeKind::sweep ||
           kind == NodeKind::segment;
  });
  const bool feeds_chain =
      chain != nullptr && &cluster != &fused.fusion.clusters[chain->first + chain->count - 1];
  const bool stream = cache > 0 && fresh && !feeds_chain &&
                      launch.bytes_written.value() > cache / 4 &&
                      launch.bytes_read.value() + launch.bytes_written.value() > cache;

  const bool prefetch = cache > 0 && launch.bytes_read.value() > cache / 2 &&
                        (chain == nullptr || &cluster == &fused.fusion.clusters[chain->first]);

  BuiltKernel built;
  double fastest = HUGE_VAL;
  const std::vector<Schedule> all = schedules(fused, cluster, chain != nullptr);
  std::vector<std::int64_t> looks = looks_of(fused, cluster, all.size());
  if (const auto known = earlier.find(looks); known != earlier.end()) winners.insert(*known);
  const auto [winner, is_new] = winners.try_emplace(std::move(looks));
  for (std::size_t k = 0; k < all.size(); ++k) {
    if (!is_new && k != winner->second) continue;
    const Schedule& schedule = all[k];
    allow_interruption();
    BuiltKernel candidate = lower(
        fused, cluster, schedule,
        {.stream = stream && can_stream(schedule, fused.fusion.algebra), .prefetch = prefetch});
    const double work = group_cost(candidate, fused.target) * schedule.groups().estimate() +
                        block_product_work(fused, cluster);

    const double time = work * (schedule.jammed ? jamming_penalty : 1) *
                        (all.size() > 1 ? compiling_penalty(candidate.kernel, fused.target) : 1) /
                        groups_at_once(schedule.groups().value(), schedule.lanes, fused.target);
    if (time >= fastest) continue;
    fastest = time;
    winner->second = k;
    built = std::move(candidate);
    launch.groups = schedule.groups();
    launch.work = in_proportion(work, element_count(cluster.shape));
  }
  verify(built.kernel);
  // The schedule has kept within the limit for the graph at hand. This leaves a guard for others.
  std::ignore = launch.groups <= fused.target.most_groups;
  launch.kernel = std::move(built.kernel);

  launch.slots = std::move(built.buffers);
  launch.arguments = std::move(built.arguments);
}

void add_locals(Launch& launch, const Fused& fused, const Cluster& cluster, const Chain& chain) {
  for (int link = 0; link < chain.count; ++link) {
    const Cluster& producer = fused.fusion.clusters[chain.first + link];
    for (const NodeId id : producer.stored) {
      const bool is_used =
          &producer == &cluster || std::ranges::count(cluster.reads, id, &Use::node) > 0;
      if (!is_used || std::ranges::count(chain.locals, id) == 0) continue;
      for (int buffer = 0; buffer < std::ssize(launch.slots); ++buffer) {
        if (launch.slots[buffer] == fused.memory.places[id].slot)
          launch.locals.push_back(
              {buffer, link,
               (fused.graph[id].bytes() / producer.shape[row_axis(producer)]).fixed()});
      }
    }
  }
}

Launch make_launch(const Fused& fused, const Cluster& cluster, const Chain* chain, Winners& winners,
                   const Winners& earlier) {
  Launch launch;
  launch.bytes_read = bytes_read(fused, cluster);
  for (const NodeId id : cluster.stored) {
    const GraphNode& node = fused.graph[id];
    launch.bytes_written += node.kind == NodeKind::scatter
                                ? element_count(cluster.shape) * bytes_of(node.type)
                                : node.bytes();
    launch.stored.push_back({id, fused.memory.places[id].slot, *fused.fusion.reasons[id]});
  }
  const NodeId first = cluster.stored[0];
  fused.graph[first].kind == NodeKind::library
      ? add_library_call(launch, fused, first)
      : add_kernel(launch, fused, cluster, chain, winners, earlier);
  if (chain != nullptr) add_locals(launch, fused, cluster, *chain);
  // Every index has to be checked, whatever the answer.
  if (const Reason reason = launch.stored[0].reason;
      (reason == Reason::partial_any || reason == Reason::partial_all) &&
      launch.stored.size() == 1 && std::ranges::count(launch.slots, fused.memory.fault_slot) == 0)
    launch.decisive = reason == Reason::partial_any;
  launch.kernel.summary = summarise(fused.graph, fused.fusion, cluster);
  return launch;
}

/// Replaces the last launch, which calls a sort, with kernels. `workspace` has a slot for each
/// buffer of `sort_workspace`, or -1 for one of no bytes.
void generate_sort(std::vector<Launch>& launches, std::span<const int> workspace,
                   const Target& target) {
  const Launch whole = std::move(launches.back());
  launches.pop_back();
  const std::vector<SortRound> rounds = sort_rounds(resolve(*whole.call, &Size::fixed), target);
  std::array<int, 4> slots = {whole.slots[0]};
  for (std::size_t number = 0; const SortRound& round : rounds) {
    const std::size_t turn = turn_of(number++, rounds.size());
    for (int k = 0; k < 2; ++k) {
      const int slot = workspace[turn + k];
      slots[SortRound::keys_out + k] = round.is_last() || slot < 0 ? whole.slots[1] : slot;
    }
    BuiltKernel built = build_kernel(round);
    verify(built.kernel);
    Launch launch;
    launch.kernel = std::move(built.kernel);
    launch.kernel.summary = fmt::format("{}, {} into runs of {}", whole.kernel.summary,
                                        round.merges ? "merging pairs" : "sorting tiles",
                                        std::min(round.kept, round.length));
    for (const int buffer : built.buffers) launch.slots.push_back(slots[buffer]);
    launch.arguments = std::move(built.arguments);
    launch.groups = round.groups();
    launch.work = round.rows * round.length * sort_element_work;
    launch.bytes_read = round.is_first ? whole.bytes_read : launches.back().bytes_written;
    launch.bytes_written = round.is_last()
                               ? whole.bytes_written
                               : round.rows * round.written_length() * round.element_bytes();
    launches.push_back(std::move(launch));
    slots = {slots[SortRound::keys_out], slots[SortRound::positions_out]};
  }
  launches.back().stored = whole.stored;
}

}  // namespace

Plan assemble_plan(const Fused& fused, const Winners& earlier) {
  Plan plan = {.graph = fused.graph,
               .slot_bytes = fused.memory.slot_bytes,
               .chains = fused.fusion.chains,
               .fault_slot = fused.memory.fault_slot};
  for (const NodeId id : fused.graph.results)
    plan.result_strides.push_back(fused.memory.places[id].strides);
  for (int number = 0; const Cluster& cluster : fused.fusion.clusters) {
    plan.launches.push_back(
        make_launch(fused, cluster, fused.fusion.chain_of(number++), plan.winners, earlier));
    if (const NodeId id = cluster.stored[0]; is_generated_sort(fused.graph[id], fused.target))
      generate_sort(plan.launches, fused.memory.workspaces.at(id), fused.target);
  }
  verify(plan);
  return plan;
}

}  // namespace ingot::jit

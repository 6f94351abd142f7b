#include "jit/fusion/fusion.h"

#include <algorithm>
#include <set>
#include <utility>

#include "jit/fusion/fuser.h"
#include "jit/graph/access.h"
#include "jit/support/fail.h"
#include "jit/support/interruption.h"
#include "jit/support/types.h"

namespace ingot::jit {
namespace {

// The cost model counts simple instructions for each element.
constexpr double round_trip_cost = 40;    // Storing an element and loading it back.
constexpr double cached_trip_cost = 8;    // The same within a strip.
constexpr double free_cost = 4;           // Work this cheap hides behind the memory traffic.
constexpr double clamped_read_cost = 16;  // Lane by lane, where a vector would have been one load.
/// Work that hides behind the wait for each step of a sweep.
constexpr double hidden_by_sweep = 16;
constexpr int most_borders = 4;
constexpr double launch_cost = 2000;
/// A value much larger than the program's inputs and results is worth this much more recomputing.
constexpr double oversize_penalty = 64;

// These bound the time that one kernel takes to compile.
constexpr int most_code = 1600;
/// With vectors, each instruction is several, and LLVM's time grows faster than their number.
constexpr int most_vector_code = 800;
constexpr int most_channels = 4;
constexpr int most_copies = 20;
constexpr int most_nesting = 6;

bool is_source(const GraphNode& node) { return node.operands.empty(); }

int own_cost(const GraphNode& node) {
  switch (node.kind) {
    case NodeKind::map:
    case NodeKind::reduce: return info(node.op).cost;
    case NodeKind::call:
    case NodeKind::sweep:
      return static_cast<int>(node.routine().weight.work / node.routine().outputs);
    case NodeKind::input:
    case NodeKind::contraction:  // It is never repeated, so it counts as the load of its total.
    case NodeKind::iota: return 1;
    case NodeKind::check:
    case NodeKind::scan: return 4;
    case NodeKind::gather:
    case NodeKind::segment:
    case NodeKind::scatter: return 12;
    default: return 0;
  }
}

/// The costliest functions are calls, and so cost more to run than to compile.
int code_size(const GraphNode& node) {
  if (node.kind == NodeKind::contraction) return contraction_code;
  if (!node.has_routine()) return std::clamp(own_cost(node), 1, 80);
  // A routine cannot be divided, so storing around a large one would save nothing.
  return 1 + static_cast<int>(std::min(node.routine().weight.code, 240.0)) / node.routine().outputs;
}

/// Whether two nodes are outputs of one sweep, which one loop can store.
bool share_a_sweep(const GraphNode& a, const GraphNode& b) {
  return a.kind == NodeKind::sweep && b.kind == a.kind && &a.routine() == &b.routine() &&
         a.operands == b.operands && a.axis() == b.axis() && a.steps() == b.steps();
}

/// What a kernel pays in parameters to read a node from outside.
int parameter_cost(const GraphNode& node) { return node.kind == NodeKind::scalar ? 1 : 2; }

}  // namespace

Fuser::Fuser(const Graph& graph, const Target& target, bool counts_on_strips)
    : graph_(graph), target_(target), counts_on_strips_(counts_on_strips), needs_(graph.size()) {
  Layouts layouts = choose_layouts(graph);
  for (const GraphNode& node : graph.nodes) {
    int passes = 0;
    for (const NodeId operand : node.operands) {
      if (!result_.reasons[operand] && node.kind != NodeKind::contraction)
        passes =
            std::max(passes, passes_before_[operand] + (graph[operand].kind == NodeKind::reduce));
    }
    passes_before_.push_back(passes);
    int borders = 0;
    for (const NodeId operand : node.operands)
      borders += result_.reasons[operand] ? 0 : borders_[operand];
    const bool passes_on = node.kind == NodeKind::map || node.only_moves();
    borders_.push_back(node.kind == NodeKind::concat ? 1
                       : passes_on                   ? std::min(borders, most_borders)
                                                     : 0);
    result_.sum_orders.push_back(sum_order(graph, layouts, node, target));
    result_.reasons.push_back(node.must_store ? node.must_store : own_launch(node));
    if (node.is_input()) largest_ = std::max(largest_, node.size().value());
    for (const NodeId table : std::span(node.operands).subspan(node.elementwise().size())) {
      if (!graph[table].is_input() && !result_.reasons[table])
        result_.reasons[table] = Reason::table;
    }
  }
  result_.layouts = std::move(layouts.orders);
  for (const NodeId id : graph.results) {
    result_.reasons[id] = Reason::result;
    largest_ = std::max(largest_, graph[id].size().value());
  }
  estimate_costs();
}

Fusion Fuser::run() && {
  for (NodeId id = graph_.size(); id-- > 0;) {
    allow_interruption();
    place(id);
  }
  std::ranges::stable_sort(open_, std::greater<>(), &OpenCluster::level);
  for (OpenCluster& open : open_) {
    std::ranges::reverse(open.cluster.stored);
    result_.clusters.push_back(std::move(open.cluster));
  }
  count_reduction_depths();
  return std::move(result_);
}

// An operand that is shared or broadcast makes its own choice, so it counts as a load.
void Fuser::estimate_costs() {
  std::vector<int> readers(graph_.size());
  for (const GraphNode& node : graph_.nodes) {
    for (const NodeId operand : std::set(node.operands.begin(), node.operands.end())) {
      ++readers[operand];
    }
  }
  for (const GraphNode& node : graph_.nodes) {
    double cost = 0;
    for (const NodeId operand : std::set(node.operands.begin(), node.operands.end())) {
      if (node.kind == NodeKind::contraction) break;
      const bool loaded =
          readers[operand] > 1 || result_.reasons[operand] ||
          (graph_[operand].size().value() < node.size().value() && node.kind != NodeKind::concat);
      const double own = loaded ? std::min(result_.costs[operand], 1.0) : result_.costs[operand];
      cost = node.kind == NodeKind::concat ? std::max(cost, own) : cost + own;
    }
    const std::int64_t steps = node.kind == NodeKind::reduce ? graph_.length(node).value() : 1;
    result_.costs.push_back((cost + own_cost(node)) * static_cast<double>(steps));
  }
}

// A stored operand is loaded, unless its kernel goes on to store something that may use it.
void Fuser::count_reduction_depths() {
  std::vector<bool> loaded(graph_.size());
  for (const Cluster& cluster : result_.clusters) loaded[cluster.stored.back()] = true;
  for (const GraphNode& node : graph_.nodes) {
    int depth = 0;
    for (const NodeId operand : node.operands) {
      if (!loaded[operand] && node.kind != NodeKind::contraction)
        depth = std::max(depth, result_.reduction_depths[operand]);
    }
    result_.reduction_depths.push_back(depth + (node.kind == NodeKind::reduce));
  }
}

double Fuser::evaluations(const Tuple& index) const {
  double most = 1;
  for (const Index axis : index) {
    for (const Index variable : result_.algebra.variables(axis)) {
      most = std::max(most, executions_.at(variable));
    }
  }
  return most;
}

int Fuser::added_parameters(NodeId id, int number) const {
  int added = -parameter_cost(graph_[id]);
  for (const NodeId operand : graph_[id].operands) {
    if (!needs_[operand].contains(number)) added += parameter_cost(graph_[operand]);
  }
  return added;
}

bool Fuser::is_long_reduction(const GraphNode& node) const {
  return node.kind == NodeKind::reduce && graph_.length(node).value() > short_reduction;
}

bool Fuser::starves_groups(const GraphNode& node, const Cluster& cluster, const Tuple& index,
                           double share) const {
  if (!is_long_reduction(node)) return false;
  const double rows = evaluations(index);
  const double elements = element_count(cluster.shape).estimate() * share;
  const auto groups = static_cast<double>(target_.busy_groups());
  const auto grain = static_cast<double>(target_.grain);
  if (rows < groups) return elements > std::max(2 * rows, grain);
  return element_count(cluster.shape).estimate() < groups &&
         rows * graph_.length(node).estimate() > 2 * grain;
}

bool Fuser::nests_too_deeply(const GraphNode& node,
                             const OrderedTable<Tuple, double>& indices) const {
  if (node.kind != NodeKind::concat && node.kind != NodeKind::reshape) return false;
  const auto is_deep = [&](Index axis) { return result_.algebra.nesting(axis) >= most_nesting; };
  return std::ranges::any_of(
      indices, [&](const auto& use) { return std::ranges::any_of(use.first, is_deep); });
}

bool Fuser::defies_peeling(const GraphNode& node, const Tuple& index) const {
  return node.kind == NodeKind::concat &&
         result_.algebra.variables(index[node.axis()]).size() > 1 &&
         arms_at(result_.algebra, graph_, node, index).size() > 1;
}

bool Fuser::is_uncut(const Tuple& index) const {
  return std::ranges::any_of(index, [&](Index axis) {
    return std::ranges::any_of(result_.algebra.variables(axis),
                               [&](Index each) { return uncut_.contains(each); });
  });
}

bool Fuser::is_serial(const Cluster& cluster) const {
  const GraphNode& first = graph_[cluster.stored[0]];
  // Without atomics, the values that may meet at one element are all written by one group.
  if (first.is_indexed_scatter()) {
    return target_.is_simd() && target_.processors > 1 &&
           std::ranges::all_of(first.view().steps, [](Size step) { return step.is(0); });
  }
  return first.kind == NodeKind::sweep &&
         element_count(cluster.shape).value() < 4 * cluster.shape[first.axis()].value();
}

std::optional<Reason> Fuser::reason_to_store(NodeId id) {
  const GraphNode& node = graph_[id];
  if (node.kind == NodeKind::contraction)
    return joins_tiles(id) ? std::nullopt : std::optional(Reason::untiled);

  const bool oversize = node.size().value() > 4 * largest_;
  double total = 0;
  double clamped = 0;
  double uncut = 0;
  for (const auto& [number, indices] : needs_[id]) {
    const OpenCluster& open = open_[number];
    const int copies = static_cast<int>(indices.size());
    if (!oversize && nests_too_deeply(node, indices)) return Reason::too_much_code;
    if (node.kind == NodeKind::copy && open.cluster.tiling && !oversize &&
        is_read_again(node, indices))
      return Reason::beside_tiles;
    if (node.only_moves()) continue;
    const bool sweeps = graph_[open.cluster.stored[0]].kind == NodeKind::sweep;
    if (is_serial(open.cluster) && node.size().value() >= target_.grain &&
        (sweeps ? node.kind == NodeKind::reduce || result_.costs[id] > hidden_by_sweep
                : result_.costs[id] > round_trip_cost))
      return Reason::beside_sweep;
    if (copies > most_copies) return Reason::recomputed;
    if (open.cluster.code + copies * code_size(node) > open.most_code) return Reason::too_much_code;
    if (open.parameters + added_parameters(id, number) > target_.most_parameters) {
      return Reason::too_many_parameters;
    }
    for (const auto& [index, share] : indices) {
      if (open.cluster.tiling && hinders_tiles(id, *open.cluster.tiling, index, oversize))
        return Reason::beside_tiles;
      if (starves_groups(node, open.cluster, index, share)) return Reason::too_few_rows;
      total += evaluations(index) * share;
      if (defies_peeling(node, index)) clamped += evaluations(index) * share;
      if (borders_[id] > 1 && is_uncut(index)) uncut += evaluations(index) * share;
    }
  }
  const auto size = node.size().estimate();
  // Only the reads beyond the first count, since a reduction may as well be where it is computed.
  clamped += std::max(uncut - size, 0.0) * borders_[id];
  const double wasted =
      (total - size) * std::max(result_.costs[id] - free_cost, 0.0) + clamped * clamped_read_cost;
  const double price = size * round_trip_cost * (oversize ? oversize_penalty : 1) + launch_cost;
  if (wasted > price) return Reason::recomputed;
  if (!counts_on_strips_ || oversize || node.bytes().value() < target_.least_strip_bytes() ||
      wasted <= size * cached_trip_cost)
    return std::nullopt;
  result_.stored_for_strips.push_back(id);
  return Reason::recomputed;
}

bool Fuser::can_join(NodeId id, int number) const {
  const OpenCluster& open = open_[number];
  return !own_launch(graph_[id]) && !own_launch(graph_[open.cluster.stored[0]]) &&
         same(open.cluster.shape, graph_[id].shape) && open.cluster.order == result_.layouts[id] &&
         open.cluster.code + code_size(graph_[id]) <= open.most_code &&
         open.parameters + added_parameters(id, number) + 4 <= target_.most_parameters;
}

int Fuser::most_code_for(const Cluster& cluster) const {
  if (!target_.is_simd()) return most_code;
  const Size last = cluster.order.size() > 1 ? cluster.shape[cluster.order.back()] : 1;
  return most_vector_code /
         (last.is_constant() && last <= most_channels ? static_cast<int>(last.value()) : 1);
}

int Fuser::new_cluster(NodeId id, int level) {
  const GraphNode& node = graph_[id];
  const bool by_value =
      node.kind == NodeKind::scatter && !same(graph_[node.operands[1]].shape, node.shape);
  const NodeId model = by_value ? node.operands[1] : id;
  Cluster cluster = {
      {}, graph_[model].steps(), result_.layouts[model], Tuple(graph_[model].rank())};
  double executions = 1;
  for (const int axis : cluster.order) {
    cluster.index[axis] = result_.algebra.variable(cluster.shape[axis]);
    executions_[cluster.index[axis]] = executions *= cluster.shape[axis].estimate();
  }
  const int most = most_code_for(cluster);
  open_.push_back({.cluster = std::move(cluster), .level = level, .most_code = most});
  const auto number = static_cast<int>(open_.size() - 1);
  if (!own_launch(node) && node.kind != NodeKind::contraction)
    latest_[{level, values_of(node.shape)}] = number;
  return number;
}

Index Fuser::inner_variable(int passes, Size extent, const Tuple& outer, bool is_loop) {
  if (const auto found = loops_.find({passes / 2, extent.key(), outer});
      is_loop && found != loops_.end())
    return found->second;
  const Index variable = result_.algebra.variable(extent);
  executions_[variable] = evaluations(outer) * (is_loop ? extent.estimate() : 1);
  if (is_loop && extent.value() > short_reduction) uncut_.insert(variable);
  if (is_loop) loops_[{passes / 2, extent.key(), outer}] = variable;
  return variable;
}

int Fuser::cluster_for(NodeId id) {
  int level = result_.reasons[id] == Reason::result ? 0 : 1;
  std::vector<int> earliest;
  for (const auto& [number, indices] : needs_[id]) {
    if (open_[number].level + 1 > level) earliest.clear();
    level = std::max(level, open_[number].level + 1);
    if (open_[number].level + 1 == level) earliest.push_back(number);
  }
  if (earliest.size() == 1 && result_.reasons[id] <= Reason::recomputed) {
    const int only = earliest[0];
    const auto& indices = needs_[id].at(only);
    const bool in_step = indices.size() == 1 && indices.contains(open_[only].cluster.index);
    const bool may_be_tiled = !open_[only].cluster.tiling || !is_long_reduction(graph_[id]);
    if (in_step && may_be_tiled && can_join(id, only) &&
        (graph_[id].kind != NodeKind::contraction || joins_tiles(id)))
      return only;
  }
  if (graph_[id].kind == NodeKind::contraction) {
    const int number = new_cluster(id, level);
    ensure(start_tiling(id, number, Tuple(open_[number].cluster.index)), "a product to have tiles");
    return number;
  }
  for (int number = 0; graph_[id].kind == NodeKind::sweep && number < std::ssize(open_); ++number) {
    const OpenCluster& open = open_[number];
    if (open.level >= level && share_a_sweep(graph_[id], graph_[open.cluster.stored[0]]))
      return number;
  }
  const auto peer = latest_.find({level, values_of(graph_[id].shape)});
  const bool has_peer = peer != latest_.end() && !open_[peer->second].cluster.tiling;
  return has_peer && can_join(id, peer->second) ? peer->second : new_cluster(id, level);
}

void Fuser::need(NodeId id, int number, Tuple index, double share) {
  const auto [entry, is_new] = needs_[id].try_emplace(number);
  if (is_new) open_[number].parameters += parameter_cost(graph_[id]);
  double& known = entry->second[std::move(index)];
  known = std::max(known, share);
}

void Fuser::note_traffic(Cluster& cluster, DType type) {
  cluster.narrowest = std::min(cluster.narrowest, bytes_of(part_type(type)));
  cluster.widest = std::max(cluster.widest, bytes_of(part_type(type)));
}

void Fuser::read(NodeId id, int number, const Tuple& index, double share) {
  if (graph_[id].kind == NodeKind::scalar || graph_[id].kind == NodeKind::identity) return;
  Cluster& cluster = open_[number].cluster;
  cluster.reads.push_back({id, index});
  cluster.work += evaluations(index) * share;
  note_traffic(cluster, graph_[id].type);
}

void Fuser::compute(NodeId id, int number, const Tuple& index, double share) {
  const GraphNode& node = graph_[id];
  if (is_source(node)) return read(id, number, index, share);
  if (node.kind == NodeKind::contraction) return;
  if (is_long_reduction(node)) open_[number].long_reductions.push_back(index);
  List<OperandUse> uses =
      operand_uses(result_.algebra, graph_, node, index,
                   std::bind_front(&Fuser::inner_variable, this, passes_before_[id]));
  OpenCluster& open = open_[number];
  open.cluster.code += code_size(node);
  open.cluster.work +=
      own_cost(node) * evaluations(node.kind == NodeKind::reduce ? uses[0].index : index) * share;
  open.cluster.widest =
      std::max(open.cluster.widest, is_half(node.type) ? 4 : bytes_of(part_type(node.type)));
  if (node.has_routine()) {
    open.cluster.widest = std::max(open.cluster.widest, node.routine().weight.widest);
    open.cluster.diverges |= node.routine().weight.loops;
  }
  // A scatter's base is not read, but must be in place first.
  if (node.kind == NodeKind::scatter) {
    needs_[uses[0].node].try_emplace(number);
    for (const NodeId earlier : node.follows) needs_[earlier].try_emplace(number);
    uses.erase(uses.begin());
  }
  for (OperandUse& use : uses) need(use.node, number, std::move(use.index), share * use.share);
}

void Fuser::place(NodeId id) {
  const GraphNode& node = graph_[id];
  std::optional<Reason>& reason = result_.reasons[id];
  const bool unused = needs_[id].empty() && reason != Reason::result && reason != Reason::checked;
  if (node.size() == 0 || unused) return;
  if (!reason && !is_source(node)) reason = reason_to_store(id);

  int home = -1;
  if (reason) {
    home = cluster_for(id);
    OpenCluster& open = open_[home];
    open.cluster.stored.push_back(id);
    open.cluster.work += element_count(open.cluster.shape).estimate();
    open.parameters += 2;
    note_traffic(open.cluster, node.type);
    need(id, home, open.cluster.index, 1);
  }
  if (node.kind == NodeKind::contraction) tile(id, reason ? home : needs_[id].begin()->first);
  for (const auto& [number, indices] : std::exchange(needs_[id], {})) {
    const bool computes = !reason || number == home;
    if (computes && !is_source(node)) open_[number].parameters -= parameter_cost(node);
    for (const auto& [index, share] : indices) {
      computes ? compute(id, number, index, share) : read(id, number, index, share);
    }
  }
}

Fusion fuse(const Graph& graph, const Target& target, bool counts_on_strips) {
  return Fuser(graph, target, counts_on_strips).run();
}

}  // namespace ingot::jit

#include "jit/fusion.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "jit/access.h"
#include "jit/interruption.h"
#include "jit/strips.h"
#include "jit/types.h"

namespace ingot::jit {
namespace {

// The cost model counts simple instructions for each element.
constexpr double round_trip_cost = 40;    // Storing an element and loading it back.
constexpr double cached_trip_cost = 8;    // The same within a strip.
constexpr double free_cost = 4;           // Work this cheap hides behind the memory traffic.
constexpr double clamped_read_cost = 16;  // Lane by lane, where a vector would have been one load.
constexpr double launch_cost = 2000;
/// A value much larger than the program's inputs and results is worth this much more recomputing.
constexpr double oversize_penalty = 64;

// These bound the time that one kernel takes to compile.
constexpr int most_code = 1600;
constexpr int most_copies = 20;
constexpr int most_nesting = 6;
/// Parameters left for extents and strides.
constexpr int reserved_parameters = 16;

bool is_source(const GraphNode& node) { return node.operands.empty(); }

bool only_moves(const GraphNode& node) {
  return node.kind == NodeKind::view || node.kind == NodeKind::reshape ||
         node.kind == NodeKind::copy;
}

int own_cost(const GraphNode& node) {
  switch (node.kind) {
    case NodeKind::map:
    case NodeKind::reduce: return info(node.op).cost;
    case NodeKind::call:
    case NodeKind::sweep:
      return static_cast<int>(node.routine().weight.work / node.routine().outputs);
    case NodeKind::input:
    case NodeKind::iota: return 1;
    case NodeKind::check:
    case NodeKind::scan: return 4;
    case NodeKind::gather:
    case NodeKind::scatter: return 12;
    default: return 0;
  }
}

/// Scans, scatters and libraries write as they go, so each is stored by a launch of its own.
std::optional<Reason> own_kernel(const GraphNode& node) {
  if (node.kind == NodeKind::library) return Reason::library;
  if (node.runs_in_order()) return Reason::scan;
  if (node.kind == NodeKind::scatter) return Reason::scatter;
  return std::nullopt;
}

/// The costliest functions are calls, and so cost more to run than to compile.
int code_size(const GraphNode& node) {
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

class Fuser {
 public:
  Fuser(const Graph& graph, const Target& target, bool counts_on_strips)
      : graph_(graph), target_(target), counts_on_strips_(counts_on_strips), needs_(graph.size()) {
    result_.layouts = choose_layouts(graph).orders;
    for (const GraphNode& node : graph.nodes) {
      result_.reasons.push_back(node.must_store ? node.must_store : own_kernel(node));
      if (node.is_input()) largest_ = std::max(largest_, node.size());
      for (const NodeId table : std::span(node.operands).subspan(node.elementwise().size())) {
        if (!graph[table].is_input() && !result_.reasons[table])
          result_.reasons[table] = Reason::table;
      }
    }
    for (const NodeId id : graph.results) {
      result_.reasons[id] = Reason::result;
      largest_ = std::max(largest_, graph[id].size());
    }
    estimate_costs();
  }

  Fusion run() && {
    for (NodeId id = graph_.size(); id-- > 0;) {
      allow_interruption();
      place(id);
    }
    std::ranges::stable_sort(kernels_, std::greater<>(), &Kernel::level);
    for (Kernel& kernel : kernels_) {
      std::ranges::reverse(kernel.group.stored);
      result_.groups.push_back(std::move(kernel.group));
    }
    count_stages();
    return std::move(result_);
  }

 private:
  /// A group while it grows. Those of a higher level run earlier.
  struct Kernel {
    Group group;
    int level = 0;
    int code = 0;
    int parameters = reserved_parameters;
  };

  /// For each kernel that needs a node: the indices, each with the share of the elements for which
  /// the concats above it lead there.
  using Needs = std::map<int, std::map<Tuple, double>>;

  // An operand that is shared or broadcast makes its own choice, so it counts as a load.
  void estimate_costs() {
    std::vector<int> readers(graph_.size());
    for (const GraphNode& node : graph_.nodes) {
      for (const NodeId operand : std::set(node.operands.begin(), node.operands.end())) {
        ++readers[operand];
      }
    }
    for (const GraphNode& node : graph_.nodes) {
      double cost = 0;
      for (const NodeId operand : std::set(node.operands.begin(), node.operands.end())) {
        const bool loaded = readers[operand] > 1 || result_.reasons[operand] ||
                            (graph_[operand].size() < node.size() && node.kind != NodeKind::concat);
        const double own = loaded ? std::min(result_.costs[operand], 1.0) : result_.costs[operand];
        cost = node.kind == NodeKind::concat ? std::max(cost, own) : cost + own;
      }
      const std::int64_t steps = node.kind == NodeKind::reduce ? graph_.length(node) : 1;
      result_.costs.push_back((cost + own_cost(node)) * static_cast<double>(steps));
    }
  }

  // A stored operand is loaded, unless its kernel goes on to store something that may use it.
  void count_stages() {
    std::vector<bool> loaded(graph_.size());
    for (const Group& group : result_.groups) loaded[group.stored.back()] = true;
    for (const GraphNode& node : graph_.nodes) {
      int stage = 0;
      for (const NodeId operand : node.operands) {
        if (!loaded[operand]) stage = std::max(stage, result_.stages[operand]);
      }
      result_.stages.push_back(stage + (node.kind == NodeKind::reduce));
    }
  }

  /// How often a value at this index is computed: as often as its innermost loop runs.
  double evaluations(const Tuple& index) const {
    double most = 1;
    for (const Index axis : index) {
      for (const Index variable : result_.algebra.variables(axis)) {
        most = std::max(most, executions_.at(variable));
      }
    }
    return most;
  }

  /// The parameters that a kernel gains by computing a node instead of loading it.
  int added_parameters(NodeId id, int kernel) const {
    int added = -parameter_cost(graph_[id]);
    for (const NodeId operand : graph_[id].operands) {
      if (!needs_[operand].contains(kernel)) added += parameter_cost(graph_[operand]);
    }
    return added;
  }

  /// Whether a long reduction would be computed so seldom, for so many elements, that the kernel
  /// could not be divided among groups without each repeating it.
  bool starves_groups(const GraphNode& node, const Group& group, const Tuple& index,
                      double share) const {
    if (node.kind != NodeKind::reduce || graph_.length(node) <= short_reduction) return false;
    const double rows = evaluations(index);
    const double elements = static_cast<double>(element_count(group.shape)) * share;
    return rows < static_cast<double>(target_.parallelism) &&
           elements > std::max(2 * rows, static_cast<double>(target_.grain));
  }

  /// Concats and reshapes add to the arithmetic of every address beneath them.
  bool nests_too_deeply(const GraphNode& node, const std::map<Tuple, double>& indices) const {
    if (node.kind != NodeKind::concat && node.kind != NodeKind::reshape) return false;
    const auto is_deep = [&](Index axis) { return result_.algebra.nesting(axis) >= most_nesting; };
    return std::ranges::any_of(
        indices, [&](const auto& use) { return std::ranges::any_of(use.first, is_deep); });
  }

  /// Whether a concat is read through sliding windows, whose borders no cut of one loop removes.
  bool defies_peeling(const GraphNode& node, const Tuple& index) const {
    return node.kind == NodeKind::concat &&
           result_.algebra.variables(index[node.axis()]).size() > 1 &&
           arms_at(result_.algebra, graph_, node, index).size() > 1;
  }

  std::optional<Reason> reason_to_store(NodeId id) {
    const GraphNode& node = graph_[id];

    const bool oversize = node.size() > 4 * largest_;
    double total = 0;
    double clamped = 0;
    for (const auto& [number, indices] : needs_[id]) {
      const Kernel& kernel = kernels_[number];
      const int copies = static_cast<int>(indices.size());
      if (!oversize && nests_too_deeply(node, indices)) return Reason::too_much_code;
      if (only_moves(node)) continue;
      if (copies > most_copies) return Reason::recomputed;
      if (kernel.code + copies * code_size(node) > most_code) return Reason::too_much_code;
      if (kernel.parameters + added_parameters(id, number) > target_.most_parameters) {
        return Reason::too_many_parameters;
      }
      for (const auto& [index, share] : indices) {
        if (starves_groups(node, kernel.group, index, share)) return Reason::too_few_rows;
        total += evaluations(index) * share;
        if (defies_peeling(node, index)) clamped += evaluations(index) * share;
      }
    }
    const auto size = static_cast<double>(node.size());
    const double wasted =
        (total - size) * std::max(result_.costs[id] - free_cost, 0.0) + clamped * clamped_read_cost;
    const double price = size * round_trip_cost * (oversize ? oversize_penalty : 1) + launch_cost;
    if (wasted > price) return Reason::recomputed;
    if (!counts_on_strips_ || oversize || node.bytes() < target_.least_strip_bytes() ||
        wasted <= size * cached_trip_cost)
      return std::nullopt;
    result_.stored_for_strips.push_back(id);
    return Reason::recomputed;
  }

  bool can_join(NodeId id, int number) const {
    const Kernel& kernel = kernels_[number];
    return !own_kernel(graph_[id]) && !own_kernel(graph_[kernel.group.stored[0]]) &&
           kernel.group.shape == graph_[id].shape && kernel.group.order == result_.layouts[id] &&
           kernel.code + code_size(graph_[id]) <= most_code &&
           kernel.parameters + added_parameters(id, number) + 4 <= target_.most_parameters;
  }

  int new_kernel(NodeId id, int level) {
    const GraphNode& node = graph_[id];
    const bool by_value =
        node.kind == NodeKind::scatter && graph_[node.operands[1]].shape != node.shape;
    const NodeId model = by_value ? node.operands[1] : id;
    Group group = {{}, graph_[model].steps(), result_.layouts[model], Tuple(graph_[model].rank())};
    double executions = 1;
    for (const int axis : group.order) {
      group.index[axis] = result_.algebra.variable(group.shape[axis]);
      executions_[group.index[axis]] = executions *= static_cast<double>(group.shape[axis]);
    }
    kernels_.push_back({.group = std::move(group), .level = level});
    const auto number = static_cast<int>(kernels_.size() - 1);
    if (!own_kernel(node)) latest_[{level, node.shape}] = number;
    return number;
  }

  /// Reductions at one index share their loops, so they share their variables here too.
  Index inner_variable(std::int64_t extent, const Tuple& outer, bool is_loop) {
    if (const auto found = loops_.find({extent, outer}); is_loop && found != loops_.end())
      return found->second;
    const Index variable = result_.algebra.variable(extent);
    executions_[variable] = evaluations(outer) * (is_loop ? static_cast<double>(extent) : 1);
    if (is_loop) loops_[{extent, outer}] = variable;
    return variable;
  }

  /// The kernel that stores a node must run before every other kernel that needs it.
  int kernel_for(NodeId id) {
    int level = result_.reasons[id] == Reason::result ? 0 : 1;
    std::vector<int> earliest;
    for (const auto& [number, indices] : needs_[id]) {
      if (kernels_[number].level + 1 > level) earliest.clear();
      level = std::max(level, kernels_[number].level + 1);
      if (kernels_[number].level + 1 == level) earliest.push_back(number);
    }
    if (earliest.size() == 1 && result_.reasons[id] <= Reason::recomputed) {
      const int only = earliest[0];
      const auto& indices = needs_[id].at(only);
      const bool in_step = indices.size() == 1 && indices.contains(kernels_[only].group.index);
      if (in_step && can_join(id, only)) return only;
    }
    for (int number = 0; graph_[id].kind == NodeKind::sweep && number < std::ssize(kernels_);
         ++number) {
      const Kernel& kernel = kernels_[number];
      if (kernel.level >= level && share_a_sweep(graph_[id], graph_[kernel.group.stored[0]]))
        return number;
    }
    const auto peer = latest_.find({level, graph_[id].shape});
    return peer != latest_.end() && can_join(id, peer->second) ? peer->second
                                                               : new_kernel(id, level);
  }

  void need(NodeId id, int kernel, Tuple index, double share) {
    const auto [entry, is_new] = needs_[id].try_emplace(kernel);
    if (is_new) kernels_[kernel].parameters += parameter_cost(graph_[id]);
    double& known = entry->second[std::move(index)];
    known = std::max(known, share);
  }

  static void note_traffic(Group& group, DType type) {
    group.narrowest = std::min(group.narrowest, bytes_of(part_type(type)));
    group.widest = std::max(group.widest, bytes_of(part_type(type)));
  }

  void read(NodeId id, int kernel, const Tuple& index, double share) {
    if (graph_[id].kind == NodeKind::scalar || graph_[id].kind == NodeKind::identity) return;
    Group& group = kernels_[kernel].group;
    group.reads.push_back({id, index});
    group.work += evaluations(index) * share;
    note_traffic(group, graph_[id].type);
  }

  void compute(NodeId id, int number, const Tuple& index, double share) {
    const GraphNode& node = graph_[id];
    if (is_source(node)) return read(id, number, index, share);
    std::vector<OperandUse> uses = operand_uses(result_.algebra, graph_, node, index,
                                                std::bind_front(&Fuser::inner_variable, this));
    Kernel& kernel = kernels_[number];
    kernel.code += code_size(node);
    kernel.group.work +=
        own_cost(node) * evaluations(node.kind == NodeKind::reduce ? uses[0].index : index) * share;
    kernel.group.widest =
        std::max(kernel.group.widest, is_half(node.type) ? 4 : bytes_of(part_type(node.type)));
    if (node.has_routine()) {
      kernel.group.widest = std::max(kernel.group.widest, node.routine().weight.widest);
      kernel.group.diverges |= node.routine().weight.loops;
    }
    // A scatter's base is not read, but must be in place first.
    if (node.kind == NodeKind::scatter) {
      needs_[uses[0].node].try_emplace(number);
      uses.erase(uses.begin());
    }
    for (OperandUse& use : uses) need(use.node, number, std::move(use.index), share * use.share);
  }

  void place(NodeId id) {
    const GraphNode& node = graph_[id];
    std::optional<Reason>& reason = result_.reasons[id];
    const bool unused = needs_[id].empty() && reason != Reason::result && reason != Reason::checked;
    if (node.size() == 0 || unused) return;
    if (!reason && !is_source(node)) reason = reason_to_store(id);

    int home = -1;
    if (reason) {
      home = kernel_for(id);
      Kernel& kernel = kernels_[home];
      kernel.group.stored.push_back(id);
      kernel.group.work += static_cast<double>(element_count(kernel.group.shape));
      kernel.parameters += 2;
      note_traffic(kernel.group, node.type);
      need(id, home, kernel.group.index, 1);
    }
    for (const auto& [number, indices] : std::exchange(needs_[id], {})) {
      const bool computes = !reason || number == home;
      if (computes && !is_source(node)) kernels_[number].parameters -= parameter_cost(node);
      for (const auto& [index, share] : indices) {
        computes ? compute(id, number, index, share) : read(id, number, index, share);
      }
    }
  }

  const Graph& graph_;
  const Target& target_;
  bool counts_on_strips_;
  std::vector<Needs> needs_;
  /// The elements of the largest input or result.
  std::int64_t largest_ = 1 << 16;
  std::map<std::pair<std::int64_t, Tuple>, Index> loops_;
  /// For each loop variable, how often the body of its loop runs.
  std::map<Index, double> executions_;
  std::vector<Kernel> kernels_;
  /// The newest kernel of each level and shape, which independent values join.
  std::map<std::pair<int, std::vector<std::int64_t>>, int> latest_;
  Fusion result_;
};

}  // namespace

Fusion fuse(const Graph& graph, const Target& target, bool counts_on_strips) {
  return Fuser(graph, target, counts_on_strips).run();
}

}  // namespace ingot::jit

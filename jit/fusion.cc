#include "jit/fusion.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "jit/access.h"
#include "jit/types.h"

namespace ingot::jit {
namespace {

// The cost model counts simple instructions for each element.
constexpr double round_trip_cost = 64;  // Storing an element and loading it back.
constexpr double free_cost = 4;         // Work this cheap hides behind the memory traffic.
constexpr double launch_cost = 2000;
// These bound the time that one kernel takes to compile.
constexpr int most_code = 1600;
constexpr int most_copies = 32;
/// Parameters left for extents and strides.
constexpr int reserved_parameters = 16;

bool is_source(const GraphNode& node) { return node.operands.empty(); }

bool only_moves(const GraphNode& node) {
  return node.kind == NodeKind::view || node.kind == NodeKind::reshape ||
         node.kind == NodeKind::copy;
}

int own_cost(const GraphNode& node) {
  if (node.kind == NodeKind::map) return info(node.op).cost;
  return node.kind == NodeKind::input || node.kind == NodeKind::iota ? 1 : 0;
}

/// Library functions cost more to run than to compile.
int code_size(const GraphNode& node) { return std::clamp(own_cost(node), 1, 30); }

/// What a kernel pays in parameters to read a node from outside.
int parameter_cost(const GraphNode& node) { return node.kind == NodeKind::scalar ? 1 : 2; }

class Fuser {
 public:
  Fuser(const Graph& graph, const Target& target)
      : graph_(graph), target_(target), needs_(graph.size()) {
    result_.layouts = choose_layouts(graph);
    result_.reasons.resize(graph.size());
    for (const NodeId id : graph.results) result_.reasons[id] = Reason::result;
    estimate_costs();
  }

  Fusion run() && {
    for (NodeId id = graph_.size(); id-- > 0;) place(id);
    std::ranges::stable_sort(kernels_, std::greater<>(), &Kernel::level);
    for (Kernel& kernel : kernels_) {
      std::ranges::reverse(kernel.group.stored);
      result_.groups.push_back(std::move(kernel.group));
    }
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

  /// For each kernel that needs a node, the indices at which it does.
  using Needs = std::map<int, std::set<Tuple>>;

  // A shared operand makes its own choice, so it counts as a load.
  void estimate_costs() {
    std::vector<int> readers(graph_.size());
    for (const GraphNode& node : graph_.nodes) {
      for (const NodeId operand : std::set(node.operands.begin(), node.operands.end())) {
        ++readers[operand];
      }
    }
    for (const GraphNode& node : graph_.nodes) {
      double cost = own_cost(node);
      for (const NodeId operand : std::set(node.operands.begin(), node.operands.end())) {
        cost += readers[operand] > 1 ? std::min(costs_[operand], 1.0) : costs_[operand];
      }
      costs_.push_back(cost);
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

  std::optional<Reason> reason_to_store(NodeId id) const {
    const GraphNode& node = graph_[id];
    if (only_moves(node)) return std::nullopt;
    double total = 0;
    for (const auto& [number, indices] : needs_[id]) {
      const Kernel& kernel = kernels_[number];
      const int copies = static_cast<int>(indices.size());
      if (copies > most_copies) return Reason::recomputed;
      if (kernel.code + copies * code_size(node) > most_code) return Reason::too_much_code;
      if (kernel.parameters + added_parameters(id, number) > target_.most_parameters) {
        return Reason::too_many_parameters;
      }
      for (const Tuple& index : indices) total += evaluations(index);
    }
    const auto size = static_cast<double>(node.size());
    const double wasted = (total - size) * std::max(costs_[id] - free_cost, 0.0);
    if (wasted > size * round_trip_cost + launch_cost) return Reason::recomputed;
    return std::nullopt;
  }

  bool can_join(NodeId id, int number) const {
    const Kernel& kernel = kernels_[number];
    const NodeId other = kernel.group.stored[0];
    return graph_[other].shape == graph_[id].shape &&
           result_.layouts[other] == result_.layouts[id] &&
           kernel.code + code_size(graph_[id]) <= most_code &&
           kernel.parameters + added_parameters(id, number) + 4 <= target_.most_parameters;
  }

  int new_kernel(NodeId id, int level) {
    Tuple index(graph_[id].rank());
    double executions = 1;
    for (const int axis : result_.layouts[id]) {
      index[axis] = result_.algebra.variable(graph_[id].shape[axis]);
      executions *= static_cast<double>(graph_[id].shape[axis]);
      executions_[index[axis]] = executions;
    }
    kernels_.push_back({.group = {.stored = {}, .index = std::move(index)}, .level = level});
    latest_[{level, graph_[id].shape}] = static_cast<int>(kernels_.size() - 1);
    return static_cast<int>(kernels_.size() - 1);
  }

  /// The kernel that stores a node must run before every other kernel that needs it.
  int kernel_for(NodeId id) {
    int level = 0;
    std::vector<int> earliest;
    for (const auto& [number, indices] : needs_[id]) {
      if (kernels_[number].level + 1 > level) earliest.clear();
      level = std::max(level, kernels_[number].level + 1);
      if (kernels_[number].level + 1 == level) earliest.push_back(number);
    }
    if (earliest.size() == 1 && result_.reasons[id] <= Reason::recomputed) {
      const int only = earliest[0];
      const bool in_step = needs_[id].at(only) == std::set{kernels_[only].group.index};
      if (in_step && can_join(id, only)) return only;
    }
    const auto peer = latest_.find({level, graph_[id].shape});
    return peer != latest_.end() && can_join(id, peer->second) ? peer->second
                                                               : new_kernel(id, level);
  }

  void need(NodeId id, int kernel, Tuple index) {
    const auto [entry, is_new] = needs_[id].try_emplace(kernel);
    if (is_new) kernels_[kernel].parameters += parameter_cost(graph_[id]);
    entry->second.insert(std::move(index));
  }

  static void note_traffic(Group& group, DType type) {
    group.narrowest = std::min(group.narrowest, bytes_of(part_type(type)));
    group.widest = std::max(group.widest, bytes_of(part_type(type)));
  }

  void read(NodeId id, int kernel, const Tuple& index) {
    if (graph_[id].kind == NodeKind::scalar) return;
    Group& group = kernels_[kernel].group;
    group.reads.push_back({id, index});
    group.work += evaluations(index);
    note_traffic(group, graph_[id].type);
  }

  void compute(NodeId id, int number, const Tuple& index) {
    const GraphNode& node = graph_[id];
    if (is_source(node)) return read(id, number, index);
    Kernel& kernel = kernels_[number];
    kernel.code += code_size(node);
    kernel.group.work += own_cost(node) * evaluations(index);
    kernel.group.widest =
        std::max(kernel.group.widest, is_half(node.type) ? 4 : bytes_of(part_type(node.type)));
    for (int k = 0; k < std::ssize(node.operands); ++k) {
      need(node.operands[k], number, operand_index(result_.algebra, graph_, node, k, index));
    }
  }

  void place(NodeId id) {
    const GraphNode& node = graph_[id];
    std::optional<Reason>& reason = result_.reasons[id];
    if (node.size() == 0) return;
    if (!reason && !is_source(node)) reason = reason_to_store(id);

    int home = -1;
    if (reason) {
      home = kernel_for(id);
      Kernel& kernel = kernels_[home];
      kernel.group.stored.push_back(id);
      kernel.group.work += static_cast<double>(node.size());
      kernel.parameters += 2;
      note_traffic(kernel.group, node.type);
      need(id, home, kernel.group.index);
    }
    for (const auto& [number, indices] : std::exchange(needs_[id], {})) {
      const bool computes = !reason || number == home;
      if (computes && !is_source(node)) kernels_[number].parameters -= parameter_cost(node);
      for (const Tuple& index : indices) {
        computes ? compute(id, number, index) : read(id, number, index);
      }
    }
  }

  const Graph& graph_;
  const Target& target_;
  std::vector<Needs> needs_;
  std::vector<double> costs_;
  /// For each loop variable, how often the body of its loop runs.
  std::map<Index, double> executions_;
  std::vector<Kernel> kernels_;
  /// The newest kernel of each level and shape, which independent values join.
  std::map<std::pair<int, std::vector<std::int64_t>>, int> latest_;
  Fusion result_;
};

}  // namespace

Fusion fuse(const Graph& graph, const Target& target) { return Fuser(graph, target).run(); }

}  // namespace ingot::jit

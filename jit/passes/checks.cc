#include "jit/passes/checks.h"

#include <fmt/core.h>

#include <algorithm>

namespace ingot::jit {
namespace {

bool view_covers(const Graph& graph, const GraphNode& node) {
  const ViewOf<Size>& view = node.view();
  Sizes reach(view.starts.size(), 1);
  for (int k = 0; k < node.rank(); ++k) {
    if (view.steps[k] != 0) reach[view.axes[k]] = std::max(reach[view.axes[k]], node.shape[k]);
  }
  return reach == graph[node.operands[0]].shape;
}

/// Whether computing all of a node computes all of this operand.
bool covers(const Graph& graph, const GraphNode& node, int position) {
  if (node.size() == 0) return false;
  if (node.kind == NodeKind::view) return view_covers(graph, node);
  return position > 0 || (node.kind != NodeKind::gather && node.kind != NodeKind::scatter &&
                          node.kind != NodeKind::segment);
}

/// Calls `visit` with a node and with all that it is computed from.
void for_each_source(const Graph& graph, NodeId root, const auto& visit) {
  std::vector<bool> reached(root + 1);
  reached[root] = true;
  for (NodeId id = root; id >= 0; --id) {
    if (!reached[id]) continue;
    visit(graph[id]);
    for (const NodeId operand : graph[id].operands) reached[operand] = true;
  }
}

bool needs_sound_operands(const GraphNode& node) {
  if (node.kind != NodeKind::library) return node.kind == NodeKind::assign;
  return !has_substitute(node.procedure());
}

}  // namespace

bool may_fault(const GraphNode& node) {
  return node.kind == NodeKind::check || (node.has_routine() && !node.routine().checks.empty());
}

std::int64_t fault_tag(const Graph& graph, NodeId id) {
  std::int64_t tag = id + 1;
  for (NodeId earlier = 0; earlier < id; ++earlier) {
    if (graph[earlier].has_routine()) tag += std::ssize(graph[earlier].routine().checks);
  }
  return tag;
}

std::string FaultCause::describe(std::int64_t value) const {
  return extent ? fmt::format("{}, of extent {}, in {}", text, value, to_string(indexer)) : text;
}

std::map<std::int64_t, FaultCause> fault_causes(const Graph& graph) {
  std::map<std::int64_t, FaultCause> causes;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const GraphNode& node = graph[id];
    if (!may_fault(node)) continue;
    const std::int64_t tag = fault_tag(graph, id);
    if (node.kind == NodeKind::check) {
      const auto& [extent, axis, indexer] = node.as<CheckOf<Size>>();
      causes[tag] = {fmt::format("axis {}", axis), extent, indexer};
    }
    const auto extent_of = [&](int table, int axis) {
      return graph[node.operands[node.routine().inputs + table]].shape[axis].fixed();
    };
    for (int check = 0; node.has_routine() && check < std::ssize(node.routine().checks); ++check) {
      causes[tag + check + 1] = {node.routine().explain(check, extent_of)};
    }
  }
  return causes;
}

std::optional<std::vector<Lineage>> trace_lineages(const Graph& written, const Graph& planned) {
  if (std::ranges::any_of(written.nodes, needs_sound_operands)) return std::nullopt;
  const std::int64_t checks = std::ranges::count_if(planned.nodes, may_fault);
  std::vector<Lineage> lineages(written.results.size());
  for (std::size_t k = 0; k < lineages.size(); ++k) {
    Lineage& lineage = lineages[k];
    for_each_source(written, written.results[k], [&](const GraphNode& node) {
      if (node.is_input()) lineage.inputs.push_back(node.memory().slot);
      if (node.kind == NodeKind::destination) lineage.destination = node.memory().slot;
    });
    std::int64_t own = 0;
    for_each_source(planned, planned.results[k],
                    [&](const GraphNode& node) { own += may_fault(node); });
    if (own != 0 && own != checks) return std::nullopt;
    lineage.is_checked = own > 0;
  }
  if (checks > 0 && std::ranges::none_of(lineages, &Lineage::is_checked)) return std::nullopt;
  return lineages;
}

Graph complete_checks(Graph graph) {
  std::vector<bool> covered(graph.size());
  for (const NodeId id : graph.results) covered[id] = true;
  const bool overwrites = std::ranges::any_of(graph.nodes, &GraphNode::overwrites);
  // A kernel cannot report a fault from a loop that only some lanes are in.
  std::vector<bool> in_segment(graph.size());
  for (NodeId id = graph.size(); id-- > 0;) {
    GraphNode& node = graph.nodes[id];
    if (overwrites && node.has_routine() && node.routine().weight.loops)
      node.must_store = Reason::open_ended;
    if (node.kind == NodeKind::check ? overwrites || !covered[id] : overwrites && may_fault(node))
      node.must_store = Reason::checked;
    if (in_segment[id] && may_fault(node)) node.must_store = Reason::checked;
    if (node.kind == NodeKind::segment) in_segment[node.operands[0]] = true;
    for (const NodeId operand : node.operands)
      in_segment[operand] = in_segment[operand] || (in_segment[id] && !node.must_store);
    if (!covered[id] && !node.must_store) continue;
    for (int k = 0; k < std::ssize(node.operands); ++k) {
      if (covers(graph, node, k)) covered[node.operands[k]] = true;
    }
  }
  return graph;
}

}  // namespace ingot::jit

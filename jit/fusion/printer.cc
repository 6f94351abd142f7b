// Clusters and their memory as text.
#include <fmt/format.h>

#include "jit/fusion/fusion.h"
#include "jit/fusion/memory.h"

namespace ingot::jit {

std::string summarise(const Graph& graph, const Fusion& fusion, const Cluster& cluster) {
  const auto is_stored = [&](NodeId id) { return fusion.reasons[id].has_value(); };
  std::string text;
  for (const NodeId id : cluster.stored) {
    if (text.size() > 1000) return text + "; ...";
    text += fmt::format("{}%{} = {}", text.empty() ? "" : "; ", id,
                        expression_text(graph, id, is_stored));
  }
  return text;
}

std::string to_string(const Graph& graph, const Fusion& fusion) {
  std::string text;
  for (int number = 0; const Cluster& cluster : fusion.clusters) {
    const bool is_chained = fusion.chain_of(number++) != nullptr;
    text += fmt::format("cluster {} over [{}]{}: {}\n", number, fmt::join(cluster.shape, ", "),
                        is_chained ? ", in strips" : "", summarise(graph, fusion, cluster));
    for (const NodeId id : cluster.stored)
      text += fmt::format("  %{} is stored because {}\n", id, explain(*fusion.reasons[id]));
  }
  return text;
}

std::string slot_name(const Graph& graph, int slot) {
  const int own = slot - graph.input_slots;
  const int results = static_cast<int>(graph.results.size());
  if (own < 0) return fmt::format("input{}", slot);
  return own < results ? fmt::format("result{}", own) : fmt::format("temporary{}", own - results);
}

std::string to_string(const Graph& graph, const Memory& memory) {
  std::string text;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Place& place = memory.places[id];
    if (place.slot < 0) continue;
    text += fmt::format("%{}: {} in {}, with strides {}\n", id, type_text(graph[id]),
                        slot_name(graph, place.slot), to_string(Shape(values_of(place.strides))));
  }
  return text;
}

}  // namespace ingot::jit

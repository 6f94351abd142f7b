#include "runtime/growth.h"

#include <ingot/error.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "runtime/census.h"
#include "runtime/evaluate.h"
#include "runtime/retention.h"
#include "runtime/trace.h"

namespace ingot::runtime {
namespace {

/// With no familiar place by this depth, the cut falls here and its place becomes familiar.
constexpr int unfamiliar_depth = 2 * cut_depth;
/// Views, and values far larger than the data that they come from, are poor places until this
/// depth.
constexpr int last_resort_depth = 4 * cut_depth;
/// A graph of this many nodes counts as deep.
constexpr std::size_t cut_nodes = 640;
/// A cut stores up to this many other values: always a few, and more while they take little memory.
constexpr std::size_t most_carried = 64;
constexpr std::size_t always_carried = 8;
constexpr std::int64_t carried_allowance = 256 << 20;

/// The signatures of this thread's latest cuts.
thread_local std::array<std::uint32_t, 4> familiar;

/// This thread tries no cut as large as one for which there was no memory.
thread_local std::int64_t refused_bytes = INT64_MAX;

bool is_familiar(const Node& node) { return std::ranges::count(familiar, node.signature()) > 0; }

bool is_deep(const Node& node) {
  const int depth = node.depth.load(std::memory_order_relaxed);
  if (node.is_view()) return depth >= last_resort_depth;
  return depth >= (is_familiar(node) ? cut_depth : unfamiliar_depth);
}

bool is_heavy(const Node& node) {
  return !node.is_view() && node.bytes_beneath.load(std::memory_order_relaxed) >
                                pinned_allowance + 2 * static_cast<float>(node.bytes());
}

/// The bytes of the buffers that nothing but this graph keeps alive.
std::int64_t pinned_bytes(const Walk& walk) {
  std::unordered_map<const Storage*, std::int64_t> inside;
  std::int64_t total = 0;
  for (jit::NodeId id = 0; id < std::ssize(walk.visits()); ++id) {
    const Placement* placement = walk.visits()[id].node->placement();
    if (placement == nullptr || walk.is_held(id) || placement->storage->snapshot) continue;
    if (++inside[placement->storage.get()] == placement->storage.use_count()) {
      total += placement->storage->bytes;
    }
  }
  return total;
}

/// Replaces the estimates of the nodes walked with what is true now.
void refresh_estimates(const Walk& walk) {
  const auto pinned = static_cast<float>(pinned_bytes(walk));
  for (jit::NodeId id = 0; id < std::ssize(walk.visits()); ++id) {
    Node& node = *walk.visits()[id].node;
    if (node.placement() != nullptr) continue;
    int depth = 0;
    for (const Node* operand : node.operands()) depth = std::max<int>(depth, operand->depth);
    node.depth = std::min(depth + 1, 0xffff);
    node.bytes_beneath = std::min(node.bytes_beneath.load(), pinned);
  }
  walk.visits().back().node->bytes_beneath = pinned;
}

/// The other nodes that something outside the graph refers to, the latest first. They are the
/// loop's state, or what its state in other graphs continues from.
std::vector<NodeRef> carried_values(const Walk& walk, std::int64_t largest) {
  std::vector<NodeRef> carried;
  for (jit::NodeId id = 0; id + 1 < std::ssize(walk.visits()); ++id) {
    Node& other = *walk.visits()[id].node;
    if (does_work(other) && walk.is_held(id) && other.size() <= largest)
      carried.emplace_back(other);
  }
  std::ranges::stable_sort(carried, std::greater<>(),
                           [](const NodeRef& other) { return other->depth.load(); });
  std::size_t count = 0;
  for (std::int64_t bytes = 0; count < std::min(carried.size(), most_carried); ++count) {
    bytes += carried[count]->bytes();
    if (count >= always_carried && bytes > carried_allowance) break;
  }
  carried.resize(count);
  return carried;
}

/// The nodes to evaluate for a cut at `node`, or none if a close look shows no need for one.
std::vector<NodeRef> choose_cut(Node& node) {
  const std::scoped_lock lock(graph_lock());
  const Walk::Pointer walk = Walk::start();
  walk->add(node);
  refresh_estimates(*walk);
  const bool last_resort = node.depth >= last_resort_depth;
  if (const std::size_t count = likely_nodes = walk->visits().size(); count >= cut_nodes) {
    node.depth = std::max<int>(node.depth, count >= 2 * cut_nodes ? unfamiliar_depth : cut_depth);
  }

  std::int64_t reasonable_size = 1 << 24;
  for (const Walk::Visit& visit : walk->visits()) {
    const Placement* placement = visit.node->placement();
    if (placement != nullptr)
      reasonable_size = std::max(reasonable_size, placement->storage->bytes);
  }
  const bool too_deep = is_deep(node) && (node.size() <= reasonable_size || last_resort);
  if (!too_deep && !is_heavy(node)) return {};
  std::vector<NodeRef> cut = carried_values(*walk, std::max(reasonable_size, node.size()));
  cut.emplace_back(node);
  return cut;
}

}  // namespace

void consider_cut(Node& node) {
  if (Trace::current() != nullptr) return;
  const int depth = node.depth.load(std::memory_order_relaxed);
  const bool census =
      likely_nodes >= cut_nodes && depth > census_interval && depth % census_interval == 0;
  if (!census && !is_deep(node) && !is_heavy(node)) return;
  if (node.bytes() >= refused_bytes) return;
  const std::vector<NodeRef> cut = choose_cut(node);
  if (cut.empty()) return;
  if (is_deep(node) && !is_familiar(node)) {
    std::ranges::rotate(familiar, familiar.end() - 1);
    familiar[0] = node.signature();
  }
  std::vector<Node*> roots(cut.size());
  std::ranges::transform(cut, roots.begin(), &NodeRef::get);
  try {
    evaluate(roots);
  } catch (const MemoryError&) {
    // The program may yet want only a part of a value that cannot be stored.
    if (node.bytes() < std::int64_t{1} << 30) throw;
    refused_bytes = node.bytes();
  }
}

}  // namespace ingot::runtime

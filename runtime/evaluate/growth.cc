#include "runtime/evaluate/growth.h"

#include <ingot/error.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "runtime/device/compile_mode.h"
#include "runtime/device/undo.h"
#include "runtime/evaluate/evaluate.h"
#include "runtime/evaluate/loops.h"
#include "runtime/evaluate/relief.h"
#include "runtime/evaluate/retention.h"
#include "runtime/graph/census.h"
#include "runtime/graph/summaries.h"
#include "runtime/graph/trace.h"

namespace ingot::runtime {
namespace {

/// From this many nodes on, the loop of a graph is looked for.
constexpr std::int64_t cut_nodes = 1280;

constexpr int most_deferrals = 6;
constexpr std::int64_t slight_bytes = 16 << 10;
constexpr std::int64_t slight_pause = 24;

// A graph without a loop is cut at these.
constexpr int most_depth = 4096;
constexpr std::int64_t most_nodes = 8192;
constexpr float most_pinned = 128 << 20;

/// A cut stores up to this many other values: always a few, and more while they take little memory.
constexpr std::size_t most_carried = 64;
constexpr std::size_t always_carried = 8;
constexpr std::int64_t carried_allowance = 256 << 20;

/// In terms of `nodes_made`: when this thread may next look for a loop, which keeps the looking in
/// proportion to the making; and when a graph could next have `cut_nodes`.
constinit thread_local std::int64_t next_look = 0;
constinit thread_local std::int64_t next_census = cut_nodes;
/// When it may next look for no better reason than a graph's estimated weight; and what the last
/// graph that it looked at really weighed.
constinit thread_local std::int64_t next_weighing = 0;
constinit thread_local float last_weight = 0;
/// How many nodes in a row have left the cut to a later one.
constinit thread_local int deferrals = 0;
/// This thread tries no cut as large as one for which there was no memory.
constinit thread_local std::int64_t refused_bytes = INT64_MAX;

bool is_heavier(const Node& node, float allowance) {
  return !node.is_view() && node.bytes_beneath.load(std::memory_order_relaxed) >
                                allowance + 2 * static_cast<float>(node.bytes());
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

/// A cut at the newest node of a graph without a loop, or none if it can wait.
Pieces cut_at_newest(const Walk& walk) {
  Node& node = *walk.visits().back().node;
  std::int64_t reasonable_size = 1 << 24;
  for (const Walk::Visit& visit : walk.visits()) {
    const Placement* placement = visit.node->placement();
    if (placement != nullptr)
      reasonable_size = std::max(reasonable_size, placement->storage->bytes);
  }
  // A view, or a value far larger than the data that it comes from, is a poor place.
  const bool is_wide =
      std::ssize(walk.visits()) >= most_nodes && !node.is_view() && node.size() <= reasonable_size;
  if (node.depth < most_depth && !is_wide && !is_heavier(node, most_pinned)) return {};
  Pieces cut = {carried_values(walk, std::max(reasonable_size, node.size()))};
  cut[0].emplace_back(node);
  return cut;
}

/// Whether much of a graph is also part of another, as a loop's state is of its running total. The
/// next node of that other graph is a better place, since its steps include this one's.
bool is_part_of_more(const Walk& walk) {
  int shared = 0;
  int all = 0;
  for (jit::NodeId id = 0; id < std::ssize(walk.visits()); ++id) {
    if (!does_work(*walk.visits()[id].node)) continue;
    ++all;
    shared += walk.is_held(id);
  }
  return shared > std::max(all / 16, 8);
}

/// A large one makes every estimate heavy, and only a close look puts that right.
bool reads_only_small_arrays(const Walk& walk) {
  return std::ranges::all_of(walk.visits(), [](const Walk::Visit& visit) {
    const Placement* const placement = visit.node->placement();
    return placement == nullptr || static_cast<float>(placement->storage->bytes) <= loop_allowance;
  });
}

/// What to evaluate, which is nothing if a close look shows no need.
Pieces choose_cut(Node& node) {
  const std::scoped_lock lock(graph_lock());
  const Walk::Pointer walk = Walk::start();
  walk->add(node);
  refresh_estimates(*walk);
  const auto count = std::ssize(walk->visits());
  const bool is_heavy = is_heavier(node, loop_allowance);
  Pieces cut;
  if (is_heavy || node.depth >= cut_depth || count >= cut_nodes) {
    if (!is_heavy && node.depth < most_depth && deferrals++ < most_deferrals &&
        is_part_of_more(*walk))
      return {};
    deferrals = 0;
    cut = pieces_so_far(*walk, is_heavy);
  }
  if (cut.empty()) cut = cut_at_newest(*walk);
  // Small values that are made from parts of a large array all seem heavy, and seldom are.
  const bool is_slight = node.bytes_beneath.load() == 0 && node.bytes() < slight_bytes;
  next_look = nodes_made + (!cut.empty() ? 0
                            : is_slight  ? std::max(count / 4, slight_pause)
                                         : count / 4);
  // The estimate counts a buffer once for each path to it, and so grows while the weight does not.
  const float weight = node.bytes_beneath.load();
  const bool is_steady = weight <= std::exchange(last_weight, weight) && weight > 0 &&
                         weight <= loop_allowance && cut.empty() && reads_only_small_arrays(*walk);
  next_weighing = is_steady ? nodes_made + 2 * count : 0;
  next_census = nodes_made + cut_nodes - (cut.empty() ? count : 0);
  return cut;
}

/// Whether all that is pending beneath a node is arithmetic on so many elements at most.
bool is_elementwise(const Node& node, std::int64_t most) {
  if (node.placement() != nullptr || node.kind() == jit::NodeKind::scalar) return true;
  return (node.kind() == jit::NodeKind::map || node.is_view()) && node.size() <= most &&
         std::ranges::all_of(node.operands(),
                             [&](const Node* operand) { return is_elementwise(*operand, most); });
}

/// Whether a new node reduces a small part of a large array, as a row's total does. The quick path
/// evaluates that for less than it would cost to keep the part as it is through the array's
/// updates.
bool is_of_small_part(const Node& node) {
  constexpr std::int64_t small_bytes = 32 << 10;
  constexpr int shallow = 6;
  if (node.kind() != jit::NodeKind::reduce || node.depth > shallow || node.may_fail()) return false;
  const std::int64_t bytes = node.operands()[0]->bytes();
  if (bytes > small_bytes || node.bytes_beneath <= static_cast<float>(32 * bytes) ||
      !node.device().has_quick_path() || compile_mode_in_force() == CompileMode::wait)
    return false;
  const std::scoped_lock lock(graph_lock());
  return is_elementwise(*node.operands()[0], node.operands()[0]->size());
}

/// The steps of its loop come first. They may hold the other summaries, which then need no haste.
void read_summary(Node& node) {
  std::unique_lock lock(graph_lock());
  Walk::Pointer walk = Walk::start();
  walk->add(node);
  Pieces steps = pieces_so_far(*walk, true);
  walk.reset();
  lock.unlock();
  stop_watching();
  evaluate(std::move(steps));
  if (are_many_unread(node)) evaluate(node);
}

}  // namespace

std::int64_t pinned_bytes(const Walk& walk) {
  std::unordered_map<const Storage*, std::int64_t> inside;
  std::int64_t total = 0;
  for (jit::NodeId id = 0; id < std::ssize(walk.visits()); ++id) {
    const Placement* placement = walk.visits()[id].node->placement();
    if (placement == nullptr || walk.is_held(id) || placement->storage->snapshot) continue;
    if (++inside[placement->storage.get()] == placement->storage.use_count()) {
      total += placement->storage->undo != nullptr ? placement->storage->undo->cost
                                                   : placement->storage->bytes;
    }
  }
  return total;
}

void consider_cut(Node& node) {
  if (Trace::current() != nullptr) return;
  if (is_of_small_part(node)) return void(evaluate(node));
  if (is_one_of_many_unread(node)) return read_summary(node);
  watch_if_short_of_room(node);
  const int depth = node.depth.load(std::memory_order_relaxed);
  const bool may_be_due =
      depth >= cut_depth || (depth >= census_depth && nodes_made >= next_census) ||
      is_heavier(node, nodes_made < next_weighing ? most_pinned : loop_allowance);
  if (!may_be_due || node.bytes() >= refused_bytes) return;
  if (nodes_made < next_look && depth < most_depth && !is_heavier(node, most_pinned)) return;

  Pieces cut = choose_cut(node);
  if (cut.empty()) return;
  stop_watching();
  try {
    evaluate(std::move(cut));
  } catch (const MemoryError&) {
    // The program may yet want only a part of a value that cannot be stored.
    if (node.bytes() < std::int64_t{1} << 30) throw;
    refused_bytes = node.bytes();
  }
  if (node.placement() != nullptr) return;
  watch_if_short_of_room(node);
  const std::scoped_lock lock(graph_lock());
  const Walk::Pointer rest = Walk::start();
  rest->add(node);
  refresh_estimates(*rest);
}

}  // namespace ingot::runtime

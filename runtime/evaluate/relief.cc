#include "runtime/evaluate/relief.h"

#include <algorithm>
#include <vector>

#include "jit/support/fail.h"
#include "runtime/evaluate/evaluate.h"
#include "runtime/evaluate/growth.h"
#include "runtime/evaluate/retention.h"
#include "runtime/graph/trace.h"
#include "runtime/observe/events.h"
#include "runtime/support/graph_lock.h"

namespace ingot::runtime {
namespace {

constexpr std::size_t most_watched = 16;
/// A device is short of room if it could not hold a graph's buffers this many more times.
constexpr float spare_times = 8;

/// None of them is an operand of another. The flag spares most threads the list's construction.
thread_local std::vector<NodeRef> watched;
constinit thread_local bool is_watching = false;

bool reads(const Node& node, const Node& other) {
  if (node.placement() != nullptr) return false;
  return std::ranges::any_of(node.operands(), [&](const Node* operand) {
    while (operand->placement() == nullptr && operand->is_view()) operand = operand->operands()[0];
    return operand == &other;
  });
}

bool would_free_memory(Node& node) {
  const std::scoped_lock lock(graph_lock());
  if (node.references() == 1 || node.placement() != nullptr) return false;
  const Walk::Pointer walk = Walk::start();
  walk->add(node);
  return pinned_bytes(*walk) > node.bytes();
}

}  // namespace

void watch_if_short_of_room(Node& node) {
  if (!does_work(node) ||
      static_cast<float>(node.device().pool().room()) > spare_times * node.bytes_beneath)
    return;
  {
    const std::scoped_lock lock(graph_lock());
    std::erase_if(watched, [&](const NodeRef& other) {
      return other->placement() != nullptr || other->references() == 1 || reads(node, *other);
    });
  }
  if (watched.size() == most_watched) watched.erase(watched.begin());
  watched.emplace_back(node);
  is_watching = true;
}

void stop_watching() {
  if (std::exchange(is_watching, false)) watched.clear();
}

void relieve_memory() {
  if (!is_watching || Trace::current() != nullptr) return;
  is_watching = false;
  for (std::vector<NodeRef> nodes = std::exchange(watched, {}); !nodes.empty(); nodes.pop_back()) {
    // The program may never ask for this value, so a failure is left for when it does.
    try {
      if (would_free_memory(*nodes.back())) evaluate(*nodes.back());
    } catch (const Error& error) {
      log(LogLevel::info, fmt::format("no room could be made: {}", error.what()));
    }
  }
}

}  // namespace ingot::runtime

#include "runtime/evaluate/evaluate.h"

#include <algorithm>
#include <array>
#include <set>

#include "jit/support/fail.h"
#include "runtime/evaluate/in_place.h"
#include "runtime/evaluate/relief.h"
#include "runtime/evaluate/retention.h"
#include "runtime/graph/loans.h"
#include "runtime/graph/trace.h"
#include "runtime/graph/walk.h"
#include "runtime/observe/events.h"
#include "runtime/observe/profiler.h"
#include "runtime/support/polling.h"

namespace ingot::runtime {
namespace {

/// More results than this are evaluated one by one, since they are likely to be a list of like
/// ones.
constexpr std::size_t most_together = 256;

/// Whether a graph may still have to be divided into the pieces of a loop.
enum class Extent : std::uint8_t { any, one_piece };

/// Keeps other threads from walking a node while the buffer beneath it is overwritten.
class Claim {
 public:
  explicit Claim(Node& node) : node_(node) { node_.claimed = true; }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() {
    node_.claimed = false;
    graph_lock().notify();
  }

 private:
  Node& node_;
  Unpolled unpolled_;
};

/// Keeps other threads from overwriting the lent memory that a walk reads.
class Reading {
 public:
  explicit Reading(const Walk& walk) {
    for (const jit::NodeId id : walk.sharing) {
      ++storages_.emplace_back(walk.visits()[id].node->placement()->storage)->snapshot->running;
    }
  }
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading() {
    for (const std::shared_ptr<Storage>& storage : storages_) --storage->snapshot->running;
    if (!storages_.empty()) graph_lock().notify();
  }

 private:
  std::vector<std::shared_ptr<Storage>> storages_;
};

void announce(std::span<Node* const> roots) {
  if (const auto listener = reading_listener.load(std::memory_order_relaxed)) listener(roots);
}

bool is_borrowed(const Site& site) { return site.buffer->origin() == BufferOrigin::borrowed; }

void run(Device& device, Walk& walk, LongWork& work) {
  check_stop();
  walk.trace_outdated();
  walk.finish();
  const Reading reading(walk);
  const Unlocked unlocked;
  walk.make_copies();
  if (Profiler::current() == nullptr &&
      device.run_unplanned(walk.tape, walk.arguments, walk.results))
    return;
  work.begin();
  const std::shared_ptr<Executable> executable =
      device.executable(walk.tape, walk.reads_counted ? Device::Fit::general : Device::Fit::any);
  executable->charge_for(walk.tape, device);
  executable->run(walk.arguments, walk.results);
  // The application may change or free its memory as soon as nothing is pending.
  if (std::ranges::any_of(walk.arguments.inputs, is_borrowed)) device.synchronize();
}

// Another thread may have evaluated the same node meanwhile. Its values are the same.
void publish(Walk& walk) {
  for (std::size_t k = 0; const NodeRef& node : walk.stored_nodes) {
    if (k < walk.state_kinds.size()) walk.results[k]->storage->state_kinds = walk.state_kinds[k];
    if (node->placement() == nullptr) node->publish(std::move(walk.results[k]));
    ++k;
  }
}

/// Evaluates a scatter by itself, if it can overwrite its base. Before that come the held values
/// that it is made from. False if it has evaluated nothing.
bool update_in_place(Node& scatter, LongWork& work) {
  Walk::Pointer walk = Walk::start();
  walk->store(walk->add(scatter));
  store_held(*walk);
  if (walk->stored_nodes.size() > 1) {
    Pieces held = {{walk->stored_nodes.begin() + 1, walk->stored_nodes.end()}};
    walk.reset();
    const Unlocked unlocked;
    evaluate(std::move(held));
    return true;
  }
  std::unique_ptr<Placement> placement = redirect_in_place(*walk);
  if (placement == nullptr) return false;
  note_passes(*walk);
  const Claim claim(scatter);
  run(scatter.device(), *walk, work);
  if (scatter.placement() == nullptr) scatter.publish(std::move(placement));
  return true;
}

/// Evaluates the steps of a loop. Where they do not fit the memory, the whole graph still may.
void try_to_evaluate(Pieces pieces) {
  const Unlocked unlocked;
  try {
    evaluate(std::move(pieces));
  } catch (const MemoryError& error) {
    log(LogLevel::info, fmt::format("a loop will be evaluated whole: {}", error.what()));
  }
}

/// The walk that `fill` makes, once the steps of its loop have run, its inputs are all on the
/// device, and every update that can happen in place has happened. `fill` returns the results.
template <class Fill>
Walk::Pointer flatten(Device& device, Extent extent, LongWork& work, const Fill& fill) {
  for (bool may_update = device.updates_in_place();;) {
    Walk::Pointer walk = Walk::start();
    const std::span<const jit::NodeId> results = fill(*walk);
    if (std::exchange(extent, Extent::one_piece) == Extent::any) {
      if (Pieces pieces = pieces_for_results(*walk, results); !pieces.empty()) {
        walk.reset();
        work.begin();
        try_to_evaluate(std::move(pieces));
        continue;
      }
    }
    if (!walk->outdated.empty() || !walk->absent.empty() || walk->met_claim) work.begin();
    if (!walk->restore_outdated()) continue;
    if (walk->absent.empty() && (walk->updates.empty() || !may_update)) return walk;

    std::vector<std::shared_ptr<Storage>> absent;
    for (const Node* leaf : walk->absent) absent.push_back(leaf->placement()->storage);
    const bool met_claim = walk->met_claim;
    const std::vector<Node*> updates = walk->updates;
    walk.reset();  // Its references would keep the buffers alive.
    if (!absent.empty()) {
      const Unlocked unlocked;
      for (const std::shared_ptr<Storage>& storage : absent) bring_home(*storage, device);
    } else if (met_claim) {
      graph_lock().wait();
    } else {
      may_update =
          std::ranges::any_of(updates, [&](Node* node) { return update_in_place(*node, work); });
    }
  }
}

/// What to store for a root. A view of most of an array that a kernel of its own would store anyway
/// is better left as a view of that, than copied from it.
Node& stored_for(Node& root) {
  Node* bottom = &root;
  while (bottom->placement() == nullptr && bottom->is_view()) bottom = bottom->operands()[0];
  const bool is_stored = bottom->placement() == nullptr && (bottom->kind() == jit::NodeKind::scan ||
                                                            bottom->kind() == jit::NodeKind::sweep);
  return is_stored && root.size() <= bottom->size() && bottom->size() <= 2 * root.size() ? *bottom
                                                                                         : root;
}

void evaluate_on(Device& device, std::span<Node* const> roots, Extent extent) {
  LongWork work(std::defer_lock);
  const std::scoped_lock lock(graph_lock());
  const Walk::Pointer walk = flatten(device, extent, work, [&](Walk& empty) {
    for (Node* root : roots) {
      if (root->is_view()) settle_view(*root);
      if (&root->device() != &device || root->placement() != nullptr) continue;
      const jit::NodeId id = empty.add(extent == Extent::any ? stored_for(*root) : *root);
      extent == Extent::one_piece ? empty.store_state(id, kind_bit(*root)) : empty.store(id);
    }
    return empty.result_ids();
  });
  if (walk->stored_nodes.empty()) return;
  store_held(*walk);
  note_passes(*walk);
  run(device, *walk, work);
  publish(*walk);
}

/// Gives copies to the readers of a destination that outlive the walk. False if that has made the
/// walk stale.
bool protect_readers(const Walk& walk, const Node& destination) {
  return std::ranges::all_of(snapshots_of(footprint_of(destination)), [&](const auto& readers) {
    const bool is_read = readers->snapshot->running > 0;
    if (!is_read && walk.is_only_reader(readers, 1)) return true;
    is_read ? graph_lock().wait() : preserve(*readers);
    return false;
  });
}

}  // namespace

void assign(std::span<const Assignment> assignments) {
  Trace::refuse_reading();
  for (const Assignment& each : assignments) announce(std::array{each.value.get()});
  relieve_memory();
  Device& device = assignments.front().destination->device();
  LongWork work;
  const std::scoped_lock lock(graph_lock());
  Walk::Pointer walk;
  std::vector<jit::NodeId> values;
  const auto is_protected = [&](const Assignment& each) {
    check_destination(*each.destination);
    return protect_readers(*walk, *each.destination);
  };
  do {
    walk.reset();
    walk = flatten(device, Extent::any, work, [&](Walk& empty) {
      values.clear();
      for (const Assignment& each : assignments)
        empty.give_up(values.emplace_back(empty.add(*each.value)));
      return std::span<const jit::NodeId>(values);
    });
  } while (!std::ranges::all_of(assignments, is_protected));

  store_held(*walk);
  note_passes(*walk);
  for (std::size_t k = 0; k < values.size(); ++k)
    walk->assign(*assignments[k].destination, values[k]);
  run(device, *walk, work);
  publish(*walk);
  for (const Assignment& each : assignments) note_written(*each.destination->placement()->storage);
}

void evaluate(std::span<Node* const> roots) {
  Trace::refuse_reading(roots);
  announce(roots);
  relieve_memory();
  const std::size_t together = roots.size() > most_together ? 1 : roots.size();
  for (std::size_t k = 0; k < roots.size(); ++k) {
    // A view may have had only its operand evaluated.
    while (roots[k]->placement() == nullptr)
      evaluate_on(roots[k]->device(), roots.subspan(k, std::min(together, roots.size() - k)),
                  Extent::any);
  }
}

void evaluate(Pieces pieces) {
  const LongWork work;
  std::vector<Node*> roots;
  for (std::vector<NodeRef>& piece : pieces) {
    roots.resize(piece.size());
    std::ranges::transform(piece, roots.begin(), &NodeRef::get);
    if (!roots.empty()) evaluate_on(roots[0]->device(), roots, Extent::one_piece);
    piece.clear();
  }
}

void run_checks(Node& root) {
  std::vector<NodeRef> doubtful;
  std::vector<Node*> fallible;
  {
    const std::scoped_lock lock(graph_lock());
    std::set<const Node*> seen = {&root};
    doubtful.emplace_back(root);
    for (std::size_t k = 0; k < doubtful.size(); ++k) {
      Node& node = *doubtful[k];
      if (node.placement() != nullptr || node.checks()) {
        fallible.push_back(&node);
        continue;
      }
      for (Node* operand : node.operands()) {
        if (operand->may_fail() && seen.insert(operand).second) doubtful.emplace_back(*operand);
      }
    }
  }
  evaluate(fallible);
  for (const Node* node : fallible) nearest_site(*node->placement()->storage, node->device());
  for (const NodeRef& node : doubtful) node->note_sound();
}

const Placement& evaluate(Node& root) {
  Node* const roots[] = {&root};
  evaluate(roots);
  return *root.placement();
}

}  // namespace ingot::runtime

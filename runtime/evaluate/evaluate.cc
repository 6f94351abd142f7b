#include "runtime/evaluate.h"

#include <algorithm>
#include <set>

#include "runtime/embedder.h"
#include "runtime/in_place.h"
#include "runtime/loans.h"
#include "runtime/retention.h"
#include "runtime/trace.h"
#include "runtime/walk.h"

namespace ingot::runtime {
namespace {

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

bool is_borrowed(const Site& site) { return site.buffer->origin() == BufferOrigin::borrowed; }

void run(Device& device, Walk& walk) {
  walk.finish();
  const Reading reading(walk);
  const Unlocked unlocked;
  device.executable(walk.tape)->run(walk.arguments, walk.results);
  // The application may change or free its memory as soon as nothing is pending.
  if (std::ranges::any_of(walk.arguments.inputs, is_borrowed)) device.synchronize();
}

// Another thread may have evaluated the same node meanwhile. Its values are the same.
void publish(Walk& walk) {
  for (std::size_t k = 0; const NodeRef& node : walk.stored_nodes) {
    if (node->placement() == nullptr) node->publish(std::move(walk.results[k]));
    ++k;
  }
}

/// Evaluates a scatter by itself, if it can overwrite its base.
bool update_in_place(Node& scatter) {
  const Walk::Pointer walk = Walk::start();
  walk->store(walk->add(scatter));
  std::unique_ptr<Placement> placement = redirect_in_place(*walk);
  if (placement == nullptr) return false;
  const Claim claim(scatter);
  run(scatter.device(), *walk);
  if (scatter.placement() == nullptr) scatter.publish(std::move(placement));
  return true;
}

/// The walk that `fill` makes, once its inputs are all on the device and every update that can
/// happen in place has happened.
template <class Fill>
Walk::Pointer flatten(Device& device, const Fill& fill) {
  for (bool may_update = device.updates_in_place();;) {
    Walk::Pointer walk = Walk::start();
    fill(*walk);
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
      may_update = std::ranges::any_of(updates, [](Node* node) { return update_in_place(*node); });
    }
  }
}

void evaluate_on(Device& device, std::span<Node* const> roots) {
  const LongWork work;
  const std::scoped_lock lock(graph_lock());
  const Walk::Pointer walk = flatten(device, [&](Walk& empty) {
    for (Node* root : roots) {
      if (root->is_view()) settle_view(*root);
      if (&root->device() == &device && root->placement() == nullptr) empty.store(empty.add(*root));
    }
  });
  if (walk->stored_nodes.empty()) return;
  store_repeated(*walk);
  run(device, *walk);
  publish(*walk);
}

/// Gives copies to the readers of a destination that outlive the walk. False if that has made the
/// walk stale.
bool protect_readers(const Walk& walk, const Node& destination) {
  bool fresh = true;
  for (const std::shared_ptr<Storage>& readers : snapshots_of(footprint_of(destination))) {
    if (readers->snapshot->running > 0) {
      graph_lock().wait();
      return false;
    }
    if (walk.is_only_reader(readers, 1)) continue;
    preserve(*readers);
    fresh = false;
  }
  return fresh;
}

}  // namespace

void assign(std::span<const Assignment> assignments) {
  Trace::refuse_reading();
  Device& device = assignments.front().destination->device();
  const LongWork work;
  const std::scoped_lock lock(graph_lock());
  Walk::Pointer walk;
  std::vector<jit::NodeId> values;
  const auto is_protected = [&](const Assignment& each) {
    check_destination(*each.destination);
    return protect_readers(*walk, *each.destination);
  };
  do {
    walk.reset();
    walk = flatten(device, [&](Walk& empty) {
      values.clear();
      for (const Assignment& each : assignments)
        empty.give_up(values.emplace_back(empty.add(*each.value)));
    });
  } while (!std::ranges::all_of(assignments, is_protected));

  store_repeated(*walk);
  for (std::size_t k = 0; k < values.size(); ++k)
    walk->assign(*assignments[k].destination, values[k]);
  run(device, *walk);
  publish(*walk);
  for (const Assignment& each : assignments) note_written(*each.destination->placement()->storage);
}

void evaluate(std::span<Node* const> roots) {
  Trace::refuse_reading(roots);
  for (std::size_t k = 0; k < roots.size(); ++k) {
    if (roots[k]->placement() == nullptr) evaluate_on(roots[k]->device(), roots.subspan(k));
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

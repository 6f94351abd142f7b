#include "runtime/evaluate.h"

#include <algorithm>
#include <condition_variable>

#include "runtime/in_place.h"
#include "runtime/retention.h"
#include "runtime/walk.h"

namespace ingot::runtime {
namespace {

/// Drops a lock for as long as it lives.
class Unlocked {
 public:
  explicit Unlocked(std::mutex& mutex) : mutex_(mutex) { mutex_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { mutex_.lock(); }

 private:
  std::mutex& mutex_;
};

/// Signalled, under the graph lock, when a claim ends.
std::condition_variable& claim_ended() {
  static auto* const condition = new std::condition_variable;
  return *condition;
}

/// Keeps other threads from walking a node while the buffer beneath it is overwritten.
class Claim {
 public:
  explicit Claim(Node& node) : node_(node) { node_.claimed = true; }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() {
    node_.claimed = false;
    claim_ended().notify_all();
  }

 private:
  Node& node_;
};

void run(Device& device, Walk& walk) {
  walk.finish();
  const Unlocked unlocked(graph_lock());
  device.executable(walk.tape)->run(walk.arguments, walk.results);
}

/// Evaluates a scatter by itself, if it can overwrite its base.
bool update_in_place(Node& scatter) {
  const Walk::Pointer walk = Walk::start();
  walk->add(scatter);
  std::unique_ptr<Placement> placement = redirect_in_place(*walk);
  if (placement == nullptr) return false;
  walk->store(static_cast<jit::NodeId>(walk->visits().size() - 1));
  const Claim claim(scatter);
  run(scatter.device(), *walk);
  if (scatter.placement() == nullptr) scatter.publish(std::move(placement));
  return true;
}

Walk::Pointer flatten(Device& device, std::span<Node* const> roots) {
  Walk::Pointer walk = Walk::start();
  for (Node* root : roots) {
    if (root->is_view()) settle_view(*root);
    if (&root->device() == &device && root->placement() == nullptr) walk->store(walk->add(*root));
  }
  return walk;
}

/// The walk of what is left once every update that can happen in place has happened.
Walk::Pointer flatten_after_updates(Device& device, std::span<Node* const> roots,
                                    std::unique_lock<std::mutex>& lock) {
  while (true) {
    Walk::Pointer walk = flatten(device, roots);
    if (walk->updates.empty() || !device.updates_in_place()) return walk;
    const bool met_claim = walk->met_claim;
    const std::vector<Node*> updates = walk->updates;
    walk.reset();  // Its references would keep the buffers alive.
    if (met_claim) {
      claim_ended().wait(lock);
    } else if (std::ranges::none_of(updates,
                                    [](Node* update) { return update_in_place(*update); })) {
      return flatten(device, roots);
    }
  }
}

void evaluate_on(Device& device, std::span<Node* const> roots) {
  std::unique_lock lock(graph_lock());
  const Walk::Pointer walk = flatten_after_updates(device, roots, lock);
  if (walk->stored_nodes.empty()) return;
  store_repeated(*walk);
  run(device, *walk);
  // Another thread may have evaluated the same node meanwhile. Its values are the same.
  for (std::size_t k = 0; const NodeRef& node : walk->stored_nodes) {
    if (node->placement() == nullptr) node->publish(std::move(walk->results[k]));
    ++k;
  }
}

}  // namespace

void evaluate(std::span<Node* const> roots) {
  for (std::size_t k = 0; k < roots.size(); ++k) {
    if (roots[k]->placement() == nullptr) evaluate_on(roots[k]->device(), roots.subspan(k));
  }
}

const Placement& evaluate(Node& root) {
  Node* const roots[] = {&root};
  evaluate(roots);
  return *root.placement();
}

}  // namespace ingot::runtime

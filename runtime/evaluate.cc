#include "runtime/evaluate.h"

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

void evaluate_on(Device& device, std::span<Node* const> roots) {
  const std::scoped_lock lock(graph_lock());
  const Walk::Pointer walk = Walk::start();
  for (Node* root : roots) {
    if (root->is_view()) settle_view(*root);
    if (&root->device() == &device && root->placement() == nullptr) walk->store(walk->add(*root));
  }
  if (walk->stored_nodes.empty()) return;
  store_repeated(*walk);
  walk->finish();
  {
    const Unlocked unlocked(graph_lock());
    device.executable(walk->tape)->run(walk->arguments, walk->results);
  }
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

#include "backends/cuda/graph.h"

namespace ingot::cuda {

bool has_graphs() {
  const Driver& api = driver();
  return api.add_kernel_node != nullptr && api.instantiate_graph != nullptr;
}

Graph::Graph(const Context& context) : context_(context) {
  context.check(Context::Scope(context)->create_graph(&draft_, 0), "build a graph");
}

// An instance that is still queued is freed once it has run.
Graph::~Graph() {
  try {
    const Context::Scope api(context_);
    if (instance_ != nullptr) api->destroy_instance(instance_);
    if (draft_ != nullptr) api->destroy_graph(draft_);
  } catch (const std::exception&) {
    return;  // The driver can no longer be used, and reclaims them itself.
  }
}

void Graph::add(const KernelNode& node, std::shared_ptr<runtime::CompiledKernel> code) {
  code_.push_back(std::move(code));
  const Context::Scope api(context_);
  const bool is_first = last_ == nullptr;
  GraphNode added = nullptr;
  context_.check(
      api->add_kernel_node(&added, draft_, is_first ? nullptr : &last_, is_first ? 0 : 1, &node),
      "build a graph");
  last_ = added;
}

void Graph::finish() {
  const Context::Scope api(context_);
  GraphInstance instance = nullptr;
  context_.check(api->instantiate_graph(&instance, draft_, 0), "build a graph");
  instance_ = instance;
  api->destroy_graph(std::exchange(draft_, nullptr));
}

void Graph::launch() const {
  const Context::Scope api(context_);
  const std::scoped_lock lock(mutex_);
  context_.check(api->launch_graph(instance_, context_.stream()), "launch a kernel");
}

}  // namespace ingot::cuda

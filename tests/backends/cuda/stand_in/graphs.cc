// The stand-in's graphs of kernels. Nodes run last to first wherever their dependencies allow it.
#include <algorithm>

#include "tests/backends/cuda/stand_in/calls.h"

namespace stand_in {
namespace {

struct Node {
  Work work;
  std::vector<const Node*> dependencies;
};

struct Graph {
  std::deque<Node> nodes;
};

struct Instance {
  Gpu* gpu;
  std::vector<Work> steps = {};
};

void schedule(const Node* node, std::vector<const Node*>& order) {
  if (std::ranges::count(order, node) > 0) return;
  for (const Node* earlier : node->dependencies) schedule(earlier, order);
  order.push_back(node);
}

}  // namespace

extern "C" {

int cuGraphCreate(Graph** graph, unsigned flags) {
  return call(__func__,
              [&]() -> int { return flags == 0 ? give(graph, new Graph) : invalid_value; });
}

int cuGraphDestroy(Graph* graph) {
  return call(__func__, [&] {
    delete graph;
    return success;
  });
}

int cuGraphAddKernelNode_v2(const Node** added, Graph* graph, const Node* const* dependencies,
                            std::size_t count, const Launch* launch) {
  return call_in_context(__func__, [&](Gpu& gpu) -> int {
    Node node = {{}, {dependencies, dependencies + count}};
    if (const int error = prepare(gpu, *launch, &node.work)) return error;
    return give(added, &graph->nodes.emplace_back(std::move(node)));
  });
}

int cuGraphInstantiateWithFlags(Instance** instance, Graph* graph, unsigned long long flags) {
  return call_in_context(__func__, [&](Gpu& gpu) {
    if (flags != 0) return invalid_value;
    std::vector<const Node*> order;
    for (std::size_t k = graph->nodes.size(); k-- > 0;) schedule(&graph->nodes[k], order);
    *instance = new Instance{&gpu};
    for (const Node* node : order) (*instance)->steps.push_back(node->work);
    return success;
  });
}

int cuGraphLaunch(Instance* instance, Stream* stream) {
  return call_on_stream(__func__, stream, [&](Gpu& gpu) {
    if (instance->gpu != &gpu) return invalid_handle;
    for (const Work& step : instance->steps) stream->enqueue(step);
    return success;
  });
}

int cuGraphExecDestroy(Instance* instance) {
  return call(__func__, [&] {
    delete instance;
    return success;
  });
}

}  // extern "C"
}  // namespace stand_in

#include "runtime/device.h"

#include "jit/graph.h"

namespace ingot::runtime {

void Executable::hold_routines(const jit::Graph& graph) {
  for (const jit::GraphNode& node : graph.nodes) {
    if (!node.has_routine()) continue;
    node.routine().retain();
    const std::shared_ptr<const jit::Routine> held(&node.routine(),
                                                   std::mem_fn(&jit::Routine::release));
    routines_.push_back(held);
  }
}

std::shared_ptr<Executable> Device::executable(const jit::Tape& tape) {
  return plans_.get(tape, [&] {
    std::shared_ptr<Executable> prepared = prepare(tape);
    prepared->hold_routines(jit::decode(tape));
    return prepared;
  });
}

}  // namespace ingot::runtime

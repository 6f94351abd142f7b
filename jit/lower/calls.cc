#include "jit/lower/calls.h"

#include <algorithm>

#include "jit/kernel/value.h"
#include "jit/passes/checks.h"
#include "jit/routine/inline.h"

namespace ingot::jit {

Calls::Key Calls::key_of(NodeId id, const Values& inputs, RegionId region) const {
  const GraphNode& node = fused_.graph[id];
  std::vector<std::int32_t> operands = node.operands;
  std::ranges::transform(inputs, operands.begin(), &Value::id);
  return {region, &node.routine(), std::move(operands)};
}

Values Calls::outputs_of(NodeId id, const Values& inputs) {
  const GraphNode& node = fused_.graph[id];
  std::vector<TableAccess> tables;
  for (const NodeId table : std::span(node.operands).subspan(inputs.size())) {
    const Sizes& shape = fused_.graph[table].shape;
    const auto load = [this, table, &shape](const Values& positions) {
      Tuple index(shape.size());
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        index[axis] = addressing_.variable_for(positions[axis], shape[axis]);
      return buffers_.load(table, index)[0];
    };
    Values& extents = tables.emplace_back(TableAccess{fixed(shape), {}, load}).extents;
    for (const Size extent : shape) extents.push_back(builder_.general(int64, extent));
  }
  Inlined result = inline_routine(builder_, fused_.target, node.routine(), inputs, tables);
  if (result.failed_check) {
    buffers_.report(
        result.failed_check != 0, result.failed_index,
        convert(result.failed_check, int64) + builder_.general(int64, fault_tag(fused_.graph, id)));
  }
  return std::move(result.outputs);
}

Value Calls::call(NodeId id, const Values& inputs, RegionId nest) {
  Values& outputs = calls_[key_of(id, inputs, nest)];
  if (outputs.empty()) outputs = outputs_of(id, inputs);
  return outputs[fused_.graph[id].output()];
}

Calls::Step Calls::sweep(NodeId id, Values inputs, RegionId loop) {
  const GraphNode& node = fused_.graph[id];
  std::vector<Step>& steps = sweeps_[key_of(id, inputs, loop)];
  if (steps.empty()) {
    for (Value& state : std::span(inputs).first(node.routine().outputs))
      state = builder_.carry(loop, state);
    for (const Value next : outputs_of(id, inputs))
      steps.push_back({next, builder_.yield(inputs[steps.size()], next)});
  }
  return steps[node.output()];
}

}  // namespace ingot::jit

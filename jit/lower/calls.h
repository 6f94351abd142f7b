// The routines of one kernel. The nodes that are outputs of one call or sweep share its code.
#pragma once

#include <map>
#include <tuple>

#include "jit/lower/buffers.h"

namespace ingot::jit {

class Calls {
 public:
  Calls(const Fused& fused, Builder& builder, Addressing& addressing, Buffers& buffers)
      : fused_(fused), builder_(builder), addressing_(addressing), buffers_(buffers) {}

  /// The node's output. `nest` is the region of the loops that need it.
  Value call(NodeId id, const Values& inputs, RegionId nest);

  struct Step {
    Value each;
    Value last;
  };
  /// The same for a sweep along `loop`, whose first inputs are the state before it.
  Step sweep(NodeId id, Values inputs, RegionId loop);

 private:
  using Key = std::tuple<RegionId, const Routine*, std::vector<std::int32_t>>;

  [[nodiscard]] Key key_of(NodeId id, const Values& inputs, RegionId region) const;
  Values outputs_of(NodeId id, const Values& inputs);

  const Fused& fused_;
  Builder& builder_;
  Addressing& addressing_;
  Buffers& buffers_;
  std::map<Key, Values> calls_;
  std::map<Key, std::vector<Step>> sweeps_;
};

}  // namespace ingot::jit

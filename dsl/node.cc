#include "dsl/node.h"

#include "jit/fail.h"
#include "runtime/device.h"
#include "runtime/views.h"

namespace ingot::dsl {

void refuse_unset_array() {
  fail<ArgumentError>("the array has no value: it is default-constructed, or was moved from");
}

void refuse_devices(std::string_view caller, const Node& a, const Node& b) {
  fail<DeviceError>("{}: the arrays are on {} and {}; move one with .to(device)", caller,
                    a.device().name(), b.device().name());
}

NodeRef make_node(jit::NodeKind kind, Node& operand, jit::Extents shape, jit::Extents attributes) {
  if (kind == jit::NodeKind::view || kind == jit::NodeKind::reshape) {
    if (auto placement = runtime::view_placement(operand, kind, shape, attributes)) {
      return Node::evaluated(operand.device(), operand.type(), shape, std::move(*placement));
    }
  }
  Node* const operands[] = {&operand};
  return make_node(operand.device(), {.kind = kind,
                                      .type = operand.type(),
                                      .shape = shape,
                                      .operands = operands,
                                      .attributes = attributes});
}

Array as_value(const Array& x) {
  Node& node = node_of(x);
  const bool is_special = node.is_guarded() || runtime::Trace::stands_for_number(node);
  return is_special ? wrap(make_node(jit::NodeKind::map, node, node.shape())) : x;
}

}  // namespace ingot::dsl

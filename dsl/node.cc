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
  Node* const operands[] = {&operand};
  const runtime::NodeDescription description = {kind,  jit::Op::positive, operand.type(),
                                                shape, operands,          attributes};
  const bool is_view = kind == jit::NodeKind::view || kind == jit::NodeKind::reshape;
  auto placement =
      is_view ? runtime::view_placement(operand, kind, shape, attributes) : std::nullopt;
  if (!placement) return make_node(operand.device(), description);
  runtime::Trace::note_read(operand);
  NodeRef node = Node::evaluated(operand.device(), operand.type(), shape, std::move(*placement));
  History::note(*node, description);
  return node;
}

Array as_value(const Array& x) {
  Node& node = node_of(x);
  const bool is_special = node.is_guarded() || runtime::Trace::stands_for_number(node);
  return is_special ? wrap(make_node(jit::NodeKind::map, node, node.shape())) : x;
}

}  // namespace ingot::dsl

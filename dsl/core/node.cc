#include "dsl/core/node.h"

#include "jit/support/fail.h"
#include "runtime/device/device.h"
#include "runtime/graph/views.h"

namespace ingot::detail {

void Access::capture(Word& word) {
  const std::uintptr_t bits = word.load(std::memory_order_relaxed);
  const bool is_local =
      (bits & local_flag) != 0 && runtime::Trace::current()->handled.contains(address(bits));
  if (bits == 0 || is_local) return;
  word.store((bits & ~local_flag) | captured_flag, std::memory_order_relaxed);
  runtime::Trace::note_read(*address(bits));
}

std::uintptr_t Access::localise(std::uintptr_t word) {
  runtime::Trace::current()->handled.insert(address(word));
  return word | local_flag;
}

std::uintptr_t copy_handle(Word& source) noexcept {
  runtime::Node* const node = Access::read(source);
  if (node == nullptr) return 0;
  node->retain();
  return Access::word_for(node) | Access::copy_flag;
}

std::uintptr_t move_captured(std::uintptr_t word) noexcept {
  Access::address(word)->supersede();
  return word & ~captured_flag;
}

void release(std::uintptr_t word) noexcept {
  if ((word & captured_flag) != 0) Access::address(word)->supersede();
  Access::address(word)->release();
}

void supersede(std::uintptr_t word) noexcept {
  // A handle that has outlived its trace may have been captured since, with no flag to show it.
  const bool has_escaped = (word & Access::local_flag) != 0 && runtime::Trace::current() == nullptr;
  release(has_escaped ? word | captured_flag : word);
}

}  // namespace ingot::detail

namespace ingot::dsl {

void refuse_unset_array() {
  fail<ArgumentError>("the array has no value: it is default-constructed, or was moved from");
}

void refuse_devices(std::string_view caller, const Node& a, const Node& b) {
  fail<DeviceError>("{}: the arrays are on {} and {}; move one with .to(device)", caller,
                    a.device().name(), b.device().name());
}

NodeRef make_node(jit::NodeKind kind, Node& operand, jit::Extents shape,
                  const jit::Attributes& attributes) {
  Node* const operands[] = {&operand};
  const runtime::NodeDescription description = {kind,  jit::Op::positive, operand.type(),
                                                shape, operands,          attributes};
  const bool is_view = kind == jit::NodeKind::view || kind == jit::NodeKind::reshape;
  auto placement = is_view ? runtime::view_placement(operand, shape, attributes) : std::nullopt;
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

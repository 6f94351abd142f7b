// Between arrays and the runtime's nodes.
#pragma once

#include <ingot/array.h>
#include <ingot/index.h>

#include <optional>
#include <string_view>

#include "dsl/core/history.h"
#include "runtime/device/device.h"
#include "runtime/evaluate/growth.h"
#include "runtime/graph/node.h"
#include "runtime/graph/trace.h"

namespace ingot {

struct detail::Access {
  /// The flags say that the handle is a copy of another, that a traced function has read it from
  /// outside (`captured_flag`), and that a traced function made it.
  static constexpr std::uintptr_t copy_flag = 1;
  static constexpr std::uintptr_t local_flag = 4;

  static runtime::Node* address(std::uintptr_t word) {
    return reinterpret_cast<runtime::Node*>(word & ~(copy_flag | captured_flag | local_flag));
  }
  /// For a new handle.
  static std::uintptr_t word_for(runtime::Node* node) {
    const auto word = reinterpret_cast<std::uintptr_t>(node);
    return runtime::Trace::current() != nullptr && word != 0 ? localise(word) : word;
  }
  static runtime::Node* read(Word& word) {
    if (runtime::Trace::current() != nullptr) capture(word);
    return address(word.load(std::memory_order_relaxed));
  }
  static void capture(Word& word);
  static std::uintptr_t localise(std::uintptr_t word);

  static runtime::Node* node(const Array& array) { return read(array.word_); }
  static bool is_copy(const Array& array) { return (array.word() & copy_flag) != 0; }
  static bool is_captured(const Array& array) { return (array.word() & captured_flag) != 0; }
  /// Whether a traced function has ever read it or made it.
  static bool is_marked(const Array& array) {
    return (array.word() & (captured_flag | local_flag)) != 0;
  }
  static const auto& entry(const Index& index) { return index.value_; }
  static void let_go(const Operand& operand) {
    if (operand.given_up_ != nullptr) unwrap(std::move(*operand.given_up_));
  }
  static runtime::NodeRef unwrap(Array array) {
    return runtime::NodeRef::adopt(address(array.exchange(0)));
  }
  static Array wrap(runtime::NodeRef node) {
    Array array;
    array.exchange(word_for(node.detach()));
    return array;
  }
};

namespace dsl {

using runtime::Node;
using runtime::NodeRef;

[[noreturn]] void refuse_unset_array();
[[noreturn]] void refuse_devices(std::string_view caller, const Node& a, const Node& b);

inline Node& node_of(const Array& array) {
  Node* node = detail::Access::node(array);
  if (node == nullptr) refuse_unset_array();
  return *node;
}

/// Whether a handle on lent memory is the user's way to that memory, and no mere copy of one.
inline bool stands_for_memory(const Array& handle) {
  return !detail::Access::is_copy(handle) || node_of(handle).references() == 1;
}

inline Array wrap(NodeRef node) { return detail::Access::wrap(std::move(node)); }

/// Adds a node to the graph. A graph that has grown too large is evaluated here.
inline NodeRef make_node(runtime::Device& device, const runtime::NodeDescription& description) {
  NodeRef node = Node::pending(device, description);
  History::note(*node, description);
  runtime::bound_growth(*node);
  return node;
}

/// A node with one operand, and of its type. A view of an evaluated operand is evaluated too.
NodeRef make_node(jit::NodeKind kind, Node& operand, jit::Extents shape,
                  const jit::Attributes& attributes = jit::no_attributes);

/// `x`, unless that is a view of memory that may change, or a traced number: then a pending copy.
/// For operations that may have nothing to do, but must return an ordinary array.
Array as_value(const Array& x);

inline void check_same_device(std::string_view caller, const Node& a, const Node& b) {
  if (&a.device() != &b.device()) refuse_devices(caller, a, b);
}

inline runtime::Device& device_or_default(std::optional<Device> device) {
  return runtime::Device::of(device ? *device : default_device());
}

}  // namespace dsl
}  // namespace ingot

// What gdb shows for an array. The program may have stopped anywhere, so this takes no lock and
// evaluates nothing.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "dsl/core/elements.h"
#include "dsl/core/node.h"
#include "dsl/core/overflow.h"

namespace ingot::dsl {
namespace {

/// The items that are shown at each end of an axis, and the depth of an expression.
constexpr std::int64_t edge_items = 3;
constexpr int most_depth = 4;
constexpr int most_axes = 4;

std::string form_of(const Node& node) {
  return fmt::format("{}[{}]", to_string(node.type()), fmt::join(node.shape(), ", "));
}

std::string elements_of(const Node& node, const std::byte* first, int axis) {
  if (axis == node.rank()) return text_at(first, node.type());
  const std::int64_t extent = node.shape()[axis];
  const std::int64_t shown = node.rank() - axis > most_axes ? 1 : edge_items;
  std::vector<std::string> items;
  for (std::int64_t k = 0; k < extent; ++k) {
    if (k == shown && (extent > 2 * shown || shown == 1)) {
      items.emplace_back("...");
      if (shown == 1) break;
      k = extent - shown;
    }
    items.push_back(elements_of(
        node, first + k * node.placement()->strides[axis] * node.element_bytes(), axis + 1));
  }
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string expression_of(const Node& node, int depth) {
  if (node.is_number()) return text_at(node.attribute_words().data(), node.type());
  if (node.placement() != nullptr || depth == most_depth) return form_of(node);
  std::vector<std::string> operands;
  for (const Node* operand :
       node.operands().first(std::min<std::size_t>(node.operands().size(), edge_items)))
    operands.push_back(expression_of(*operand, depth + 1));
  if (node.operands().size() > edge_items) operands.emplace_back("...");
  const std::string name = name_of({.kind = node.kind(),
                                    .op = node.header().op,
                                    .type = node.type(),
                                    .attributes = node.attributes()});
  return fmt::format("{}({})", name, fmt::join(operands, ", "));
}

std::string describe(const Node* node) {
  if (node == nullptr) return "no value";
  const std::string head = fmt::format("{} on {}", form_of(*node), node->device().name());
  const runtime::Placement* const placement = node->placement();
  if (placement == nullptr)
    return fmt::format("{}{} {}", head,
                       node->is_number() ? " =" : ", pending:", expression_of(*node, 0));
  const runtime::Storage& storage = *placement->storage;
  if (storage.undo != nullptr || !storage.site.device().is_host()) return head + ", evaluated";
  if (node->size() == 0) return head + " = []";
  return head + " = " +
         elements_of(*node, storage.site.address() + placement->offset * node->element_bytes(), 0);
}

}  // namespace
}  // namespace ingot::dsl

/// For tools/install/ingot-gdb.py. It takes a handle's word, and its text lasts until the next
/// call.
extern "C" [[gnu::used, gnu::retain]] const char* ingot_describe_for_debugger(std::uintptr_t word) {
  static auto* const text = new std::string;
  *text = ingot::dsl::describe(ingot::detail::Access::address(word));
  return text->c_str();
}

#include "dsl/core/overflow.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "dsl/core/elements.h"
#include "dsl/core/node.h"
#include "jit/routine/routine.h"
#include "jit/support/types.h"

namespace ingot::dsl {
namespace {

using jit::NodeKind;

template <class Bits>
std::int64_t find_exponent(std::span<const std::byte> bytes, std::int64_t from, Bits all_ones) {
  const auto count = static_cast<std::int64_t>(bytes.size() / sizeof(Bits));
  for (Bits bits = 0; from < count; ++from) {
    std::memcpy(&bits, &bytes[from * sizeof(Bits)], sizeof(Bits));
    if ((bits & all_ones) == all_ones) break;
  }
  return from;
}

class Elements {
 public:
  explicit Elements(Node& node) : node_(node), bytes_(contents_of(node)) {}

  /// The first position from there that is not finite, or the size.
  [[nodiscard]] std::int64_t next_overflow(std::int64_t from) const {
    const int parts = jit::parts_of(node_.type());
    switch (jit::part_type(node_.type())) {
      case float16: return find_exponent<std::uint16_t>(bytes_, from, 0x7c00);
      case bfloat16: return find_exponent<std::uint16_t>(bytes_, from, 0x7f80);
      case float32: return find_exponent<std::uint32_t>(bytes_, from * parts, 0xffU << 23) / parts;
      case float64:
        return find_exponent<std::uint64_t>(bytes_, from * parts, 0x7ffULL << 52) / parts;
      default: return node_.size();
    }
  }
  [[nodiscard]] bool is_finite(std::int64_t position) const {
    const Exact value = value_at(at(position), node_.type());
    return std::isfinite(value.real()) && std::isfinite(value.imag());
  }
  [[nodiscard]] std::string text(std::int64_t position) const {
    return text_at(at(position), node_.type());
  }

  [[nodiscard]] Shape index_of(std::int64_t position) const {
    Shape index = node_.shape();
    for (int axis = index.size(); axis-- > 0; position /= node_.shape()[axis])
      index[axis] = position % node_.shape()[axis];
    return index;
  }
  /// Of the element that broadcasts to an index.
  [[nodiscard]] std::int64_t position_of(const Shape& index) const {
    std::int64_t position = 0;
    for (int axis = index.size() - node_.rank(); const std::int64_t extent : node_.shape())
      position = position * extent + index[axis++] % extent;
    return position;
  }

  [[nodiscard]] std::string summary() const {
    const auto size = [&](std::int64_t position) {
      return std::abs(value_at(at(position), node_.type()));
    };
    std::int64_t largest = 0;
    for (std::int64_t k = 1; k < node_.size(); ++k) largest = size(k) > size(largest) ? k : largest;
    return fmt::format("{}[{}]{}", to_string(node_.type()), fmt::join(node_.shape(), ", "),
                       node_.size() == 0 ? "" : " that reaches " + text(largest));
  }

 private:
  [[nodiscard]] const std::byte* at(std::int64_t position) const {
    return &bytes_[position * node_.element_bytes()];
  }

  const Node& node_;
  std::vector<std::byte> bytes_;
};

}  // namespace

std::vector<std::byte> contents_of(Node& node) {
  std::vector<std::byte> bytes(node.bytes());
  unrecorded(wrap(NodeRef(node))).to_host(bytes.data(), bytes.size());
  return bytes;
}

bool is_all_finite(Node& node) {
  return jit::kind_of(node.type()) < jit::Kind::floating ||
         Elements(node).next_overflow(0) == node.size();
}

std::string name_of(const runtime::NodeDescription& description) {
  std::string op(info(description.op).name);
  std::string total = op == "add" ? "sum" : op == "multiply" ? "prod" : op;
  if (const auto* call = std::get_if<jit::RoutineAttributes>(&description.attributes))
    return call->routine->name;
  if (const auto* call = std::get_if<jit::LibraryAttributes>(&description.attributes))
    return std::string(to_string(call->procedure));
  switch (description.kind) {
    case NodeKind::reduce:
    case NodeKind::segment: return total;
    case NodeKind::scan: return "cumulative_" + total;
    case NodeKind::scatter: return description.op == jit::Op::positive ? "set" : "scatter_" + op;
    case NodeKind::iota: return "arange";
    case NodeKind::view: return "view";
    case NodeKind::reshape: return "reshape";
    case NodeKind::copy: return "copy";
    case NodeKind::concat: return "concat";
    case NodeKind::check: return "checked";
    case NodeKind::gather: return "take";
    default: return op;
  }
}

std::optional<std::string> explain_overflow(Node& node,
                                            const runtime::NodeDescription& description) {
  if (jit::kind_of(node.type()) < jit::Kind::floating) return std::nullopt;
  const Elements result(node);
  std::int64_t position = result.next_overflow(0);
  if (position == node.size()) return std::nullopt;

  // The first operands give one element to each of the result's, and the others any of theirs.
  const auto* const call = std::get_if<jit::RoutineAttributes>(&description.attributes);
  const std::size_t aligned = description.kind == NodeKind::map    ? description.operands.size()
                              : description.kind == NodeKind::call ? call->routine->inputs
                                                                   : 0;
  std::vector<Elements> operands;
  std::vector<bool> inherited(node.size());
  for (Node* operand : description.operands) {
    const Elements& each = operands.emplace_back(*operand);
    if (operands.size() <= aligned) continue;
    for (std::int64_t k = each.next_overflow(0); k < operand->size();
         k = each.next_overflow(k + 1)) {
      if (description.kind != NodeKind::reduce) return std::nullopt;
      inherited[result.position_of(each.index_of(k))] = true;
    }
  }
  for (; position < node.size(); position = result.next_overflow(position + 1)) {
    const Shape index = result.index_of(position);
    const auto is_finite = [&](const Elements& each) {
      return each.is_finite(each.position_of(index));
    };
    if (inherited[position] || !std::ranges::all_of(std::span(operands).first(aligned), is_finite))
      continue;
    std::vector<std::string> texts;
    texts.reserve(operands.size());
    for (const Elements& each : operands)
      texts.push_back(texts.size() < aligned ? each.text(each.position_of(index)) : each.summary());
    // The node keeps the axes that it reduces, which the user's result seldom does.
    const auto* const reduction = std::get_if<jit::ReduceAttributes>(&description.attributes);
    Shape shown;
    for (int axis = 0; axis < index.size(); ++axis) {
      if (reduction == nullptr || std::ranges::count(reduction->axes, axis) == 0)
        shown.push_back(index[axis]);
    }
    return fmt::format(
        "{}({}) gives {} in {}{}", name_of(description), fmt::join(texts, ", "),
        result.text(position), to_string(node.type()),
        shown.empty() ? "" : fmt::format(", at element [{}]", fmt::join(shown, ", ")));
  }
  return std::nullopt;
}

}  // namespace ingot::dsl

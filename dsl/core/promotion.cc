#include "dsl/core/promotion.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "dsl/core/recording.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/device/compile_mode.h"
#include "runtime/device/device.h"
#include "runtime/support/float_mode.h"

namespace ingot::dsl {
namespace {

using jit::Kind;
using jit::kind_of;
using jit::Op;

std::string integer_text(const Scalar& value) {
  return value.dtype() == uint64 ? std::to_string(value.integer())
                                 : std::to_string(static_cast<std::int64_t>(value.integer()));
}

bool fits(const Scalar& value, DType type) {
  const auto as_signed = static_cast<std::int64_t>(value.integer());
  if (value.dtype() == int64 && as_signed < 0) return as_signed >= jit::lowest(type);
  return value.integer() <= jit::highest(type);
}

/// Wide enough for every 64-bit integer, so that a conversion from it rounds once.
long double exact(const Scalar& value) {
  if (kind_of(value.dtype()) >= Kind::floating) return value.number().real();
  if (value.dtype() == uint64) return value.integer();
  return static_cast<std::int64_t>(value.integer());
}

std::uint64_t integer_bits(std::string_view caller, const Scalar& value, DType type) {
  if (kind_of(value.dtype()) >= Kind::floating) {
    if (std::isnan(exact(value))) return 0;
    const long double whole =
        std::clamp<long double>(exact(value), jit::lowest(type), jit::highest(type));
    return whole < 0 ? static_cast<std::int64_t>(whole) : static_cast<std::uint64_t>(whole);
  }
  check_fits(caller, value, type);
  return value.integer();
}

std::uint64_t float_bits(const Scalar& value, DType type) {
  const bool is_double = kind_of(value.dtype()) >= Kind::floating;
  if (type == float64) return std::bit_cast<std::uint64_t>(to_double(value));
  if (type == float16) return Float16(to_double(value)).bits;
  if (type == bfloat16) return BFloat16(to_double(value)).bits;
  const runtime::IeeeMode mode;
  // Volatile keeps the conversion inside the mode's lifetime.
  const volatile double number = value.number().real();
  const volatile float narrow =
      is_double ? static_cast<float>(number) : static_cast<float>(exact(value));
  return std::bit_cast<std::uint32_t>(static_cast<float>(narrow));
}

NodeRef unary(Op op, DType type, Node& operand) {
  Node* const operands[] = {&operand};
  return map_node(info(op).name, op, type, operands);
}

NodeRef pair(DType type, const NodeRef& re, const NodeRef& im) {
  Node* const operands[] = {re.get(), im.get()};
  return map_node("astype", Op::make_complex, type, operands);
}

NodeRef cast_node(Node& node, DType type) {
  if (node.type() == type) return NodeRef(node);
  if (!jit::is_complex(type)) return unary(Op::astype, type, node);
  const DType part = jit::part_type(type);
  if (!jit::is_complex(node.type())) {
    return pair(type, cast_node(node, part), scalar_node("astype", 0, part, node.device()));
  }
  const auto converted = [&](Op op) {
    return cast_node(*unary(op, jit::part_type(node.type()), node), part);
  };
  return pair(type, converted(Op::real), converted(Op::imag));
}

/// An op on numbers alone is a number, where the device can work it out at once.
NodeRef folded(Op op, DType type, std::span<Node* const> operands) {
  std::array<const void*, 3> numbers = {};
  for (std::size_t k = 0; const Node* operand : operands) {
    if (!operand->is_number()) return {};
    numbers[k++] = operand->attribute_words().data();
  }
  runtime::Device& device = operands[0]->device();
  if (jit::is_complex(type) || device.immediate() == nullptr ||
      runtime::Trace::current() != nullptr || History::is_heard() ||
      runtime::compile_mode_in_force() == CompileMode::wait)
    return {};
  const runtime::IeeeMode mode;
  std::uint64_t bits = 0;
  device.immediate()->loop(op, operands.back()->type(), type)(&bits, numbers,
                                                              (1U << operands.size()) - 1, 1);
  return Node::number(device, type, bits);
}

/// False unless the host can work the traced integer out before a replay.
bool require_fit(const Node& node, DType type) {
  runtime::Trace& trace = *runtime::Trace::current();
  const auto found = trace.terms.find(&node);
  if (found == trace.terms.end() || !trace.integers.is_exact(found->second)) return false;
  trace.integers.apply(Op::positive, type, found->second, found->second);
  return true;
}

}  // namespace

double to_double(const Scalar& value) {
  return kind_of(value.dtype()) >= Kind::floating ? value.number().real()
                                                  : static_cast<double>(exact(value));
}

void check_fits(std::string_view caller, const Scalar& value, DType type) {
  if (fits(value, type)) return;
  fail<OverflowError>("{}: {} does not fit {}; convert the array with astype", caller,
                      integer_text(value), to_string(type));
}

void check_dtype(std::string_view caller, DType type) {
  if (type > complex128)
    fail<TypeError>("{}: {} is not an element type", caller, static_cast<int>(type));
}

bool is_weak(const Operand& operand) {
  return operand.array() == nullptr || runtime::Trace::stands_for_number(node_of(*operand.array()));
}

DType promote(std::span<const Operand> operands) {
  std::optional<DType> strong;
  std::optional<DType> weak;
  for (const Operand& operand : operands) {
    if (operand.array() != nullptr && !is_weak(operand)) {
      const DType type = node_of(*operand.array()).type();
      strong = !strong || strong == type ? type : result_type(*strong, type);
      continue;
    }
    // Among host numbers the highest kind wins, and then the widest type.
    const DType type =
        operand.array() != nullptr ? operand.array()->dtype() : operand.scalar().dtype();
    const bool both_inexact = weak && std::min(kind_of(*weak), kind_of(type)) >= Kind::floating;
    weak = both_inexact ? result_type(*weak, type) : std::max(weak.value_or(type), type);
  }
  if (!strong) return *weak;
  return weak ? promote_weak(*strong, *weak) : *strong;
}

DType promote_weak(DType strong, DType weak) {
  if (kind_of(weak) <= kind_of(strong)) return strong;
  return jit::is_float(strong) ? result_type(strong, complex64) : weak;
}

runtime::Device& common_device(std::string_view caller, std::span<const Operand> operands) {
  const Node* first = nullptr;
  for (const Operand& operand : operands) {
    if (operand.array() == nullptr) continue;
    const Node& node = node_of(*operand.array());
    if (first == nullptr) first = &node;
    check_same_device(caller, *first, node);
  }
  return first != nullptr ? first->device() : runtime::Device::of(default_device());
}

NodeRef scalar_node(std::string_view caller, const Scalar& value, DType type,
                    runtime::Device& device) {
  if (jit::is_complex(type)) {
    const DType part = jit::part_type(type);
    const Scalar re = jit::is_complex(value.dtype()) ? Scalar(value.number().real()) : value;
    return pair(type, scalar_node(caller, re, part, device),
                scalar_node(caller, value.number().imag(), part, device));
  }
  if (jit::is_complex(value.dtype()) && type != bool_) {
    fail<TypeError>("{}: a complex number does not fit {}", caller, to_string(type));
  }
  return Node::number(device, type, number_bits(caller, value, type));
}

std::uint64_t number_bits(std::string_view caller, const Scalar& value, DType type) {
  switch (kind_of(type)) {
    case Kind::boolean: return value.integer() != 0 || value.number() != 0.0;
    case Kind::integer: return integer_bits(caller, value, type);
    default: return float_bits(value, type);
  }
}

NodeRef convert(std::string_view caller, const Operand& operand, DType type,
                runtime::Device& device) {
  if (operand.array() == nullptr) return scalar_node(caller, operand.scalar(), type, device);
  Node& node = node_of(*operand.array());
  if (jit::is_complex(node.type()) && !jit::is_complex(type)) {
    fail<TypeError>(
        "{}: converting {} to {} would drop the imaginary part; take real() or abs() first", caller,
        to_string(node.type()), to_string(type));
  }
  if (is_weak(operand) && jit::is_integer(node.type()) && jit::is_integer(type) &&
      node.type() != type && !require_fit(node, type) &&
      (!Recording::has(node) || itemsize(type) < 4)) {
    fail<TypeError>(
        "{}: an integer worked out from a traced function's floats, or by a loop, may not fit {}; "
        "convert it with astype",
        caller, to_string(type));
  }
  return cast_node(node, type);
}

Shape common_shape(std::string_view caller, std::span<Node* const> operands) {
  Shape shape;
  for (const Node* later : operands) {
    if (jit::broadcast_into(shape, later->shape())) continue;
    for (const Node* earlier : operands) {
      if (Shape both = earlier->shape(); jit::broadcast_into(both, later->shape())) continue;
      fail<ShapeError>("{}: shapes {} and {} do not broadcast", caller, to_string(earlier->shape()),
                       to_string(later->shape()));
    }
  }
  jit::check_shape(caller, shape);
  return shape;
}

NodeRef map_node(std::string_view caller, Op op, DType type, std::span<Node* const> operands) {
  if (NodeRef number = folded(op, type, operands); number.get() != nullptr) return number;
  const auto with_shape = [&](jit::Extents shape) {
    return make_node(
        operands[0]->device(),
        {.kind = jit::NodeKind::map, .op = op, .type = type, .shape = shape, .operands = operands});
  };
  jit::Extents shape;
  for (const Node* operand : operands) {
    if (shape.empty()) {
      shape = operand->shape();
    } else if (operand->rank() > 0 &&
               !std::ranges::equal(shape, operand->shape(), std::equal_to<>())) {
      return with_shape(common_shape(caller, operands));
    }
  }
  return with_shape(shape);
}

}  // namespace ingot::dsl

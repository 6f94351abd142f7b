#include "dsl/ops/apply.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/views.h>

#include <algorithm>
#include <array>

#include "dsl/core/promotion.h"
#include "dsl/ops/complex.h"
#include "dsl/ops/fast_math.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::dsl {
namespace {

using jit::Op;
using jit::TypeRule;

DType working_type(const jit::OpInfo& op, DType promoted) {
  switch (op.rule) {
    case TypeRule::numeric: return promoted == bool_ ? int8 : promoted;
    case TypeRule::floating: return jit::floating_type(promoted);
    case TypeRule::fraction:
      return jit::kind_of(promoted) < jit::Kind::floating ? float64 : promoted;
    case TypeRule::logical: return bool_;
    default: return promoted;
  }
}

void check_kind(const jit::OpInfo& op, DType type) {
  const char kind = "bifc"[static_cast<int>(jit::kind_of(type))];
  if (std::ranges::find(op.kinds, kind) != op.kinds.end()) return;
  std::string_view hint;
  if (op.op == Op::bitwise_xor && jit::is_float(type))
    hint = "; for a power use pow, or ** in text";
  if (type == bool_) hint = "; use a logical function, or astype to an integer";
  fail<TypeError>("{}: not defined for {}{}", op.name, to_string(type), hint);
}

/// `x ** k` for the host exponents that take one operation, or two that err by under 2 ulp in all.
std::optional<Array> short_power(const Array& base, const Scalar& exponent, DType type) {
  if (exponent.number().imag() != 0) return std::nullopt;
  const double k = to_double(exponent);
  const bool inexact = !jit::is_integer(type);
  if (k == 2) return square(astype(base, type));
  if (k == 1) return astype(base, type);
  if (k == 0) return ones_like(base, type);
  if (k == -1 && inexact) return reciprocal(astype(base, type));
  if (k == 0.5) return sqrt(astype(base, type));
  if (type != float32 && type != float64) return std::nullopt;
  if (k == 3) {
    const Array x = astype(base, type);
    return square(x) * x;
  }
  if (k == 4) return square(square(astype(base, type)));
  if (k == -2) return square(reciprocal(astype(base, type)));
  return std::nullopt;
}

/// A signed array against a uint64 one. Their common type, float64, would not compare exactly.
std::optional<Array> compare_across_signs(Op op, const Array& a, const Array& b) {
  const bool first_is_signed = jit::is_signed(a.dtype());
  const Array& with_sign = first_is_signed ? a : b;
  if (!jit::is_signed(with_sign.dtype()) || (first_is_signed ? b : a).dtype() != uint64) {
    return std::nullopt;
  }
  const Array left = astype(a, uint64);
  const Array right = astype(b, uint64);
  const Operand operands[] = {left, right};
  const bool if_negative =
      op == Op::not_equal ||
      (op != Op::equal && first_is_signed == (op == Op::less || op == Op::less_equal));
  return select(with_sign < 0, if_negative, apply(op, operands));
}

std::optional<Array> special_case(Op op, std::span<const Operand> operands, DType type) {
  const Array* first = operands[0].array();
  if (first == nullptr || operands.size() != 2) return std::nullopt;
  const Array* second = operands[1].array();
  if (op == Op::pow && second == nullptr) return short_power(*first, operands[1].scalar(), type);
  if (op == Op::divide && jit::is_complex(type) &&
      !jit::is_complex(second != nullptr ? second->dtype() : operands[1].scalar().dtype())) {
    const Array divisor =
        wrap(convert("divide", operands[1], jit::part_type(type), node_of(*first).device()));
    Node* const both[] = {&node_of(*first), &node_of(divisor)};
    common_shape("divide", both);
    return divide_by_real(astype(*first, type), divisor);
  }
  if (info(op).rule == TypeRule::predicate && type == float64 && second != nullptr) {
    return compare_across_signs(op, *first, *second);
  }
  return std::nullopt;
}

NodeRef truth_of(std::string_view caller, const Operand& operand, runtime::Device& device) {
  if (operand.array() == nullptr) return convert(caller, operand, bool_, device);
  return NodeRef(node_of(astype(*operand.array(), bool_)));
}

/// The commonest call, with nothing to convert but numbers: real arrays of one type, in which the
/// op works, and host numbers that adopt it.
std::optional<Array> apply_directly(const jit::OpInfo& op, std::span<const Operand> operands) {
  if (runtime::Trace::current() != nullptr) return std::nullopt;
  std::array<Node*, 3> nodes = {};
  const Node* first = nullptr;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (operands[k].array() == nullptr) continue;
    const Node& node = *(nodes[k] = &node_of(*operands[k].array()));
    if (first == nullptr) first = &node;
    if (node.type() != first->type() || &node.device() != &first->device()) return std::nullopt;
  }
  if (first == nullptr) return std::nullopt;
  const DType type = first->type();
  if (jit::is_complex(type) || working_type(op, type) != type) return std::nullopt;
  std::array<NodeRef, 3> numbers;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (nodes[k] != nullptr) continue;
    const Scalar& number = operands[k].scalar();
    if (op.op == Op::pow || !jit::is_float(type) || jit::is_complex(number.dtype()))
      return std::nullopt;
    nodes[k] = (numbers[k] = scalar_node(op.name, number, type, first->device())).get();
  }
  check_kind(op, type);
  return wrap(map_node(op.name, op.op, op.rule == TypeRule::predicate ? bool_ : type,
                       std::span(nodes.data(), operands.size())));
}

int term_of(runtime::Trace& trace, const Operand& operand) {
  if (operand.array() != nullptr) {
    const auto found = trace.terms.find(&node_of(*operand.array()));
    return found != trace.terms.end() ? found->second : trace.integers.unknown();
  }
  const std::uint64_t bits = operand.scalar().integer();
  return operand.scalar().dtype() == int64
             ? trace.integers.constant(static_cast<std::int64_t>(bits))
             : trace.integers.constant(bits);
}

}  // namespace

Array apply(Op op, std::span<const Operand> operands) {
  const jit::OpInfo& row = info(op);
  if (is_fast_math) [[unlikely]] {
    if (std::optional<Array> loose = loosely(op, operands)) return std::move(*loose);
  }
  if (std::optional<Array> direct = apply_directly(row, operands)) return std::move(*direct);
  runtime::Device& device = common_device(row.name, operands);
  const DType type = working_type(row, promote(operands));
  check_kind(row, type);
  if (std::optional<Array> special = special_case(op, operands, type)) return std::move(*special);

  std::array<NodeRef, 3> converted;
  std::array<Node*, 3> storage = {};
  const std::span nodes(storage.data(), operands.size());
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Array* array = operands[k].array();
    if (array != nullptr && node_of(*array).type() == type) {
      nodes[k] = &node_of(*array);
      continue;
    }
    converted[k] = type == bool_ ? truth_of(row.name, operands[k], device)
                                 : convert(row.name, operands[k], type, device);
    nodes[k] = converted[k].get();
  }
  if (jit::is_complex(type) && op != Op::real && op != Op::imag) {
    common_shape(row.name, nodes);
    std::array<Array, 3> arrays;
    for (std::size_t k = 0; k < nodes.size(); ++k) arrays[k] = wrap(NodeRef(*nodes[k]));
    return apply_complex(op, std::span(arrays).first(nodes.size()));
  }
  const DType result = row.rule == TypeRule::predicate ? bool_ : jit::part_type(type);
  return wrap(map_node(row.name, op, result, nodes));
}

Array combined(jit::Op op, const Array& a, const Array& b) {
  return dsl::apply(op, std::array<Operand, 2>{a, b});
}

Array apply_operator(Op op, std::span<const Operand> operands) {
  runtime::Trace* const trace = runtime::Trace::current();
  if (trace == nullptr || !std::ranges::all_of(operands, is_weak) ||
      std::ranges::none_of(operands, &Operand::array))
    return apply(op, operands);
  const DType type = promote(operands);
  if (op == Op::pow && jit::kind_of(type) < jit::Kind::floating &&
      (operands[1].array() != nullptr || to_double(operands[1].scalar()) < 0)) {
    fail<TypeError>("a traced integer's power may be a fraction; make the base a float");
  }
  // As on the host, bools count as integers.
  const bool counts = type == bool_ && (op == Op::add || op == Op::subtract || op == Op::multiply);
  Array result;
  if (counts) {
    const Array first = operands[0].array() != nullptr ? astype(*operands[0].array(), int64)
                                                       : asarray(operands[0].scalar(), int64);
    result = dsl::apply(op, std::array{Operand(first), operands[1]});
  } else {
    result = apply(op, operands);
  }
  trace->make_weak(node_of(result));
  if (jit::kind_of(std::max(type, result.dtype())) <= jit::Kind::integer) {
    trace->terms[&node_of(result)] = trace->integers.apply(
        op, result.dtype(), term_of(*trace, operands.front()), term_of(*trace, operands.back()));
  }
  return result;
}

Array make_complex(const Array& re, const Array& im) {
  Node* const parts[] = {&node_of(re), &node_of(im)};
  const DType type = re.dtype() == float32 ? complex64 : complex128;
  return wrap(map_node("complex", Op::make_complex, type, parts));
}

Array assignable(std::string_view caller, const Array& target, const Array& value) {
  const Node& old = node_of(target);
  const Node& given = node_of(value);
  if (!std::ranges::equal(old.shape(), given.shape())) {
    fail<ShapeError>("{}: the result has shape {}, but the array has shape {}", caller,
                     to_string(given.shape()), to_string(old.shape()));
  }
  if (jit::kind_of(given.type()) > jit::kind_of(old.type()) ||
      (jit::is_signed(given.type()) && jit::is_unsigned(old.type()))) {
    fail<TypeError>("{}: the result is {}, but the array is {}; convert one with astype", caller,
                    to_string(given.type()), to_string(old.type()));
  }
  return astype(value, old.type());
}

}  // namespace ingot::dsl

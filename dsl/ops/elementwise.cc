// The public elementwise functions and operators. Most come straight from the op table.
#include <ingot/elementwise.h>

#include "dsl/core/promotion.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/update.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot {

using dsl::Node;
using dsl::node_of;
using dsl::NodeRef;
using jit::Op;

namespace {

template <class... Operands>
Array apply_to(Op op, const Operands&... operands) {
  const Operand list[] = {operands...};
  return dsl::apply(op, list);
}

template <class... Operands>
Array operate(Op op, const Operands&... operands) {
  const Operand list[] = {operands...};
  return dsl::apply_operator(op, list);
}

void let_go(Array& array) { detail::Access::unwrap(std::move(array)); }
void let_go(const Operand& operand) { detail::Access::let_go(operand); }

/// `result`, after letting go of the parameters that it was made from.
template <class... Parameters>
Array consuming(Array result, Parameters&... parameters) {
  (let_go(parameters), ...);
  return result;
}

Array select_between(const Array& condition, const Operand& a, const Operand& b) {
  const Operand operands[] = {condition, a, b};
  runtime::Device& device = dsl::common_device("select", operands);
  if (condition.dtype() != bool_) {
    fail<TypeError>("select: the condition must be bool, not {}; compare it, as in x != 0",
                    to_string(condition.dtype()));
  }
  const DType type = dsl::promote(std::span(operands).subspan(1));
  const NodeRef if_true = dsl::convert("select", a, type, device);
  const NodeRef if_false = dsl::convert("select", b, type, device);
  Node* const nodes[] = {&node_of(condition), if_true.get(), if_false.get()};
  return dsl::wrap(dsl::map_node("select", Op::select, type, nodes));
}

/// Integers as the nearest ones of another integer type.
Array saturated(const Array& x, DType type) {
  if (x.dtype() == type) return x;
  const bool raises = jit::lowest(x.dtype()) < jit::lowest(type);
  const bool lowers = jit::highest(x.dtype()) > jit::highest(type);
  const Array above = raises ? maximum(x, jit::lowest(type)) : x;
  return astype(lowers ? minimum(above, jit::highest(type)) : above, type);
}

/// A limit of `clip` in the array's type. A host integer beyond that type limits nothing.
Array limited(Op op, const Array& x, const Operand& limit) {
  const DType type = x.dtype();
  if (jit::is_complex(type)) fail<TypeError>("clip: not defined for {}", to_string(type));
  if (limit.array() == nullptr && jit::is_integer(type) &&
      jit::is_integer(limit.scalar().dtype())) {
    const double value = dsl::to_double(limit.scalar());
    // A double cannot tell 2^63 from the highest int64.
    const bool beyond = op == Op::maximum
                            ? value < static_cast<double>(jit::lowest(type))
                            : value > 0 && limit.scalar().integer() > jit::highest(type);
    if (beyond) return x;
    dsl::check_fits("clip", limit.scalar(), type);
  }
  const DType given = limit.array() != nullptr ? limit.array()->dtype() : limit.scalar().dtype();
  if (jit::kind_of(given) > jit::kind_of(type)) {
    fail<TypeError>("clip: an array of {} cannot take a limit of {}; convert it with astype",
                    to_string(type), to_string(given));
  }
  if (jit::is_integer(type) && jit::is_integer(given) && !dsl::is_weak(limit))
    return apply_to(op, x, saturated(*limit.array(), type));
  return astype(apply_to(op, x, limit), type);
}

}  // namespace

#define INGOT_DEFINE_1(name) \
  Array name(Array x) { return consuming(apply_to(Op::name, x), x); }
#define INGOT_DEFINE_2(name) \
  Array name(Operand x1, Operand x2) { return consuming(apply_to(Op::name, x1, x2), x1, x2); }
#define INGOT_DEFINE_3(name)                                      \
  Array name(Operand x1, Operand x2, Operand x3) {                \
    return consuming(apply_to(Op::name, x1, x2, x3), x1, x2, x3); \
  }
#define INGOT_DEFINE(name, arity, ...) INGOT_DEFINE_##arity(name)
INGOT_PUBLIC_OPS(INGOT_DEFINE)

#define INGOT_OPERATOR(symbol, name) \
  Array operator symbol(Operand a, Operand b) { return consuming(operate(Op::name, a, b), a, b); }
#define INGOT_COMPOUND(symbol, name)                                                           \
  INGOT_OPERATOR(symbol, name)                                                                 \
  Array& Array::operator symbol## = (const Operand& other) & {                                 \
    dsl::replace(#symbol "=", *this, dsl::assignable(#symbol "=", *this, name(*this, other))); \
    return *this;                                                                              \
  }
// clang-format off
INGOT_COMPOUND(+, add)
INGOT_COMPOUND(-, subtract)
INGOT_COMPOUND(*, multiply)
INGOT_COMPOUND(/, divide)
INGOT_COMPOUND(%, remainder)
INGOT_COMPOUND(&, bitwise_and)
INGOT_COMPOUND(|, bitwise_or)
INGOT_COMPOUND(^, bitwise_xor)
INGOT_COMPOUND(<<, bitwise_left_shift)
INGOT_COMPOUND(>>, bitwise_right_shift)
INGOT_OPERATOR(==, equal)
INGOT_OPERATOR(!=, not_equal)
INGOT_OPERATOR(<, less)
INGOT_OPERATOR(<=, less_equal)
INGOT_OPERATOR(>, greater)
INGOT_OPERATOR(>=, greater_equal)
INGOT_OPERATOR(&&, logical_and)
INGOT_OPERATOR(||, logical_or)
// clang-format on

Array operator+(Array x) { return consuming(operate(Op::positive, x), x); }
Array operator-(Array x) { return consuming(operate(Op::negative, x), x); }
Array operator~(Array x) { return consuming(operate(Op::bitwise_invert, x), x); }
Array operator!(Array x) { return consuming(operate(Op::logical_not, x), x); }

Array select(Array condition, Operand x1, Operand x2) {
  return consuming(select_between(condition, x1, x2), condition, x1, x2);
}

Array where(Array condition, Operand x1, Operand x2) {
  if (condition.dtype() != bool_) condition = astype(condition, bool_);
  return consuming(select_between(condition, x1, x2), condition, x1, x2);
}

void replace(Array& a, const Array& keep, const Operand& b) { a = select(keep, a, b); }

Array astype(Array x, DType dtype) {
  dsl::check_dtype("astype", dtype);
  if (dtype == bool_ && jit::is_complex(x.dtype())) {
    return consuming(real(x) != 0 || imag(x) != 0, x);
  }
  if (dtype == x.dtype()) return consuming(dsl::as_value(x), x);
  const Array plain = dsl::is_weak(x) ? dsl::as_value(x) : x;
  return consuming(dsl::wrap(dsl::convert("astype", plain, dtype, node_of(x).device())), x);
}

Array bitcast(Array x, DType dtype) {
  dsl::check_dtype("bitcast", dtype);
  const auto is_number = [](DType type) { return jit::is_integer(type) || jit::is_float(type); };
  if (!is_number(x.dtype()) || !is_number(dtype) || itemsize(x.dtype()) != itemsize(dtype)) {
    fail<TypeError>("bitcast: {} and {} are not integer or floating types of one size",
                    to_string(x.dtype()), to_string(dtype));
  }
  Node* const nodes[] = {&node_of(x)};
  return consuming(dsl::wrap(dsl::map_node("bitcast", Op::bitcast, dtype, nodes)), x);
}

Array clip(Array x, const std::optional<Operand>& min, const std::optional<Operand>& max) {
  const Array above = min ? limited(Op::maximum, x, *min) : x;
  return consuming(dsl::as_value(max ? limited(Op::minimum, above, *max) : above), x);
}

}  // namespace ingot

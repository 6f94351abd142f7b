// The table of partial derivatives, on arrays.
#include <ingot/creation.h>
#include <ingot/elementwise.h>

#include <bit>
#include <cmath>

#include "dsl/gradient/rules.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/apply.h"
#include "jit/scalar/expression.h"
#include "jit/scalar/rules.h"

namespace ingot::dsl {
namespace {

using jit::Expression;

double value_of(const Expression& constant) { return std::bit_cast<double>(constant.number); }

/// The variables are the operands and then the result.
Array evaluate(const Expression& x, const Step& step) {
  if (x.kind == Expression::Kind::constant) {
    const DType type = jit::is_half(step.result.dtype()) ? float32 : step.result.dtype();
    return asarray(value_of(x), type, step.result.device());
  }
  if (x.kind == Expression::Kind::variable)
    return widened(x.number < std::ssize(step.operands) ? step.operands[x.number] : step.result);
  std::vector<Array> arrays;
  arrays.reserve(x.operands.size());
  for (const Expression& operand : x.operands) arrays.push_back(evaluate(operand, step));
  if (x.op == jit::Op::select) return select(arrays[0], arrays[1], arrays[2]);
  return dsl::apply(x.op, std::vector<Operand>(arrays.begin(), arrays.end()));
}

/// Such a factor keeps a 0, so it needs no mask after it.
bool is_finite_number(const Array& x) {
  const Node& node = node_of(x);
  if (node.kind() != jit::NodeKind::scalar) return false;
  const std::uint64_t bits = node.as<jit::ScalarAttributes>().value;
  return std::isfinite(x.dtype() == float64
                           ? std::bit_cast<double>(bits)
                           : std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
}

}  // namespace

MaybeChange times_partial(const Step& step, int k, const Change& change) {
  if (step.op == jit::Op::astype) return change;
  std::vector<Expression> variables;
  for (int number = 0; number <= std::ssize(step.operands); ++number)
    variables.push_back(jit::variable(float64, number));
  const auto rule =
      partial(step.op, k, std::span(variables).first(step.operands.size()), variables.back());
  if (!rule) return std::nullopt;
  const Change present = rule->where ? only(change, evaluate(*rule->where, step)) : change;
  if (rule->factor.kind == Expression::Kind::constant)
    return Change{value_of(rule->factor) == 1 ? present.value : -present.value, present.mask};
  const Array factor = evaluate(rule->factor, step);
  if (!is_finite_number(factor)) return times(present, factor);
  return Change{astype(present.value * factor, present.value.dtype()), present.mask};
}

}  // namespace ingot::dsl

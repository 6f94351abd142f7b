// An expression on single numbers, as a tree. Routines are made of them, and derivatives are
// written in them. In the operators below, a literal takes the type of the term beside it.
#pragma once

#include <ingot/dtype.h>

#include <bit>
#include <concepts>
#include <cstdint>
#include <vector>

#include "jit/support/op.h"

namespace ingot::jit {

struct Expression {
  enum class Kind : std::uint8_t {
    constant,  ///< `number` holds the bits, zero-extended.
    variable,  ///< Variable `number`.
    apply,     ///< A graph op; or `quotient` or `modulo`, which are C's, with 0 for a divisor of 0.
    pick,      ///< The operand that the first, an int32, counts to among the rest; else the second.
    checked,   ///< An int32 or int64 index, as an int32, after check `number`.
    load,      ///< An element of table `number`, whose checks the indices pass through.
    extent,    ///< Of table `number`, as an int64. The operand is the axis, a constant.
  };

  Kind kind = Kind::constant;
  Op op = Op::positive;
  DType type = bool_;
  std::int64_t number = 0;
  std::vector<Expression> operands = {};
};

/// A bool, an integer, a float32 or a float64.
inline Expression constant(DType type, double value) {
  auto bits = std::bit_cast<std::int64_t>(value);
  if (type == float32) bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return {.type = type, .number = type < float32 ? static_cast<std::int64_t>(value) : bits};
}

inline Expression variable(DType type, int number) {
  return {.kind = Expression::Kind::variable, .type = type, .number = number};
}

inline Expression term(Op op, std::vector<Expression> operands) {
  const DType type = info(op).rule == TypeRule::predicate ? bool_ : operands.back().type;
  return {Expression::Kind::apply, op, type, 0, std::move(operands)};
}

inline Expression converted(Expression x, DType type) {
  return {Expression::Kind::apply, Op::astype, type, 0, {std::move(x)}};
}

inline Expression select(const Expression& condition, const Expression& a, const Expression& b) {
  return term(Op::select, {condition, a, b});
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INGOT_TERM_OPERATOR(symbol, op)                                         \
  inline Expression operator symbol(const Expression& a, const Expression& b) { \
    return term(Op::op, {a, b});                                                \
  }                                                                             \
  inline Expression operator symbol(const Expression& a, double b) {            \
    return a symbol constant(a.type, b);                                        \
  }                                                                             \
  inline Expression operator symbol(double a, const Expression& b) {            \
    return constant(b.type, a) symbol b;                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)
INGOT_TERM_OPERATOR(+, add)
INGOT_TERM_OPERATOR(-, subtract)
INGOT_TERM_OPERATOR(*, multiply)
INGOT_TERM_OPERATOR(/, divide)
INGOT_TERM_OPERATOR(==, equal)
INGOT_TERM_OPERATOR(<, less)
INGOT_TERM_OPERATOR(&, logical_and)
INGOT_TERM_OPERATOR(|, logical_or)
#undef INGOT_TERM_OPERATOR

inline Expression operator-(const Expression& x) { return term(Op::negative, {x}); }
inline Expression operator!(const Expression& x) { return term(Op::logical_not, {x}); }

}  // namespace ingot::jit

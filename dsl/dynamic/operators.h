// Python's operators: their spelling, their precedence and what they do to each kind of value.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "dsl/dynamic/value.h"
#include "jit/support/op.h"

namespace ingot::dynamic {

/// Loosest first. `or`, `and` and `not` are looser still, and are control flow.
enum class Precedence : std::uint8_t {
  comparison,
  bitwise_or,
  bitwise_xor,
  bitwise_and,
  shift,
  sum,
  product,
  prefix,
  power,
};

struct Operator {
  std::string_view symbol;
  Precedence precedence;
  /// What it does to arrays, if it is elementwise.
  std::optional<jit::Op> op = {};
};

inline bool is_bitwise(const Operator& infix) {
  return infix.precedence >= Precedence::bitwise_or && infix.precedence <= Precedence::bitwise_and;
}

/// The operator with this symbol, such as "//" or "not in", or null.
const Operator* find_infix(std::string_view symbol);
const Operator* find_prefix(std::string_view symbol);

Value apply_prefix(const Operator& prefix, const Value& x);
Value apply_infix(const Operator& infix, const Value& a, const Value& b);
/// `target op= value`. An array keeps its shape and type.
Value apply_in_place(const Operator& infix, const Value& target, const Value& value);

/// Where a truth value is needed, which decides the advice when it is an array.
enum class Test : std::uint8_t { if_else, logical_and, logical_or, logical_not, chain };

bool is_true(const Value& value, Test test);

}  // namespace ingot::dynamic

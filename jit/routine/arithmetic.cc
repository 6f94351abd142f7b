#include "jit/routine/arithmetic.h"

#include <algorithm>

#include "jit/kernel/value.h"
#include "jit/scalar/expand.h"

namespace ingot::jit {
namespace {

using Wide = __int128;

std::optional<Wide> exact(Value value) {
  const std::optional<std::int64_t> number = constant_of(value);
  if (!number) return std::nullopt;
  return value.type() == uint64 ? Wide{static_cast<std::uint64_t>(*number)} : Wide{*number};
}

std::optional<Wide> fold(Op op, DType from, DType to, Wide a, Wide b) {
  using enum Op;
  if (from == bool_ && (op == add || op == bitwise_invert)) return std::nullopt;
  const bool shifts_within = b >= 0 && b < bits_of(from);
  switch (op) {
    case astype: return is_float(to) ? std::nullopt : std::optional<Wide>(to == bool_ ? a != 0 : a);
    case add: return a + b;
    case subtract: return a - b;
    case negative: return -a;
    case multiply: return static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b);
    case quotient: return b == 0 ? 0 : a / b;
    case modulo: return b == 0 ? 0 : a % b;
    case minimum: return std::min(a, b);
    case equal: return a == b;
    case not_equal: return a != b;
    case less: return a < b;
    case less_equal: return a <= b;
    case greater: return a > b;
    case greater_equal: return a >= b;
    case logical_not: return a == 0;
    case bitwise_and: return a & b;
    case bitwise_or: return a | b;
    case bitwise_xor: return a ^ b;
    case bitwise_left_shift: return shifts_within ? static_cast<std::uint64_t>(a) << b : 0;
    case bitwise_right_shift: return a >> (shifts_within ? b : 64);
    default: return std::nullopt;
  }
}

/// `a && b` or `a || b`, where one is known.
Value fold_logic(Op op, const Values& x) {
  for (int k = 0; k < 2; ++k) {
    if (const auto known = constant_of(x[k]))
      return (*known != 0) == (op == Op::logical_or) ? x[k] : x[1 - k];
  }
  return {};
}

Value choose(Value condition, Value a, Value b) {
  if (a.id == b.id) return a;
  if (a.type() != bool_ || constant_of(condition)) return select(condition, a, b);
  const auto logic = [](Op op, Value x, Value y) {
    const Value folded = fold_logic(op, {x, y});
    return folded ? folded : op == Op::logical_or ? x | y : x & y;
  };
  if (constant_of(a))
    return constant_of(a) == 1 ? logic(Op::logical_or, condition, b)
                               : logic(Op::logical_and, ~condition, b);
  if (constant_of(b)) return constant_of(b) == 1 ? ~condition | a : condition & a;
  return select(condition, a, b);
}

/// Truncating, with 0 for a divisor of 0 and no trap at `lowest / -1`.
Value divide(Op op, Value a, Value b) {
  if (const auto divisor = constant_of(b); divisor && *divisor > 0) return apply(op, a, b);
  const Value unsafe = is_signed(a.type()) ? (b == 0) | (b == -1) : b == 0;
  const Value result = apply(op, a, select(unsafe, 1, b));
  return op == Op::modulo ? result : select(unsafe, a * b, result);
}

/// The largest that a value can be, if it cannot be negative.
std::optional<Wide> bound(Value value, int depth) {
  if (const std::optional<Wide> known = exact(value)) return *known >= 0 ? known : std::nullopt;
  const Instruction made = (*value.builder)[value];
  if (is_float(made.type)) return std::nullopt;
  const Wide most = made.type == bool_ ? 1 : highest(made.type);
  const std::optional<Wide> by_type = is_signed(made.type) ? std::nullopt : std::optional(most);
  if (made.code != Code::apply || depth == 0) return by_type;
  const Value last = {value.builder, made.operands.back()};
  const auto a = bound({value.builder, made.operands[made.op == Op::select ? 1 : 0]}, depth - 1);
  const auto b = bound(last, depth - 1);
  std::optional<Wide> result;
  if (made.op == Op::bitwise_and && (a || b)) result = std::min(a.value_or(most), b.value_or(most));
  if (a && b && std::max(*a, *b) <= INT64_MAX) {
    if (made.op == Op::convert) result = a;
    if (made.op == Op::select) result = std::max(a, b);
    if (made.op == Op::minimum) result = std::min(a, b);
    if (made.op == Op::add) result = *a + *b;
    if (made.op == Op::multiply) result = *a * *b;
    if (made.op == Op::modulo) result = std::max<Wide>(*b - 1, 0);
    if (made.op == Op::shift_right) result = *a >> constant_of(last).value_or(0);
  }
  return result && *result <= most ? result : by_type;
}

}  // namespace

std::optional<std::int64_t> constant_of(Value value) {
  const Instruction& made = (*value.builder)[value];
  if (made.code != Code::constant || is_float(made.type)) return std::nullopt;
  return is_signed(made.type) ? sign_extended(made.immediate, made.type) : made.immediate;
}

Value compute(Op op, DType type, const Values& operands, const Target& target) {
  const Value first = operands.front();
  const Value last = operands.back();
  if (op == Op::select) return choose(first, operands[1], last);
  if (op == Op::astype && is_float(type) && is_below(first, 1 << 24) && constant_of(first)) {
    return first.builder->integer(type, *constant_of(first));
  }
  if (op == Op::pow && last.id == like(last, 2).id) return first * first;
  if (const auto a = exact(first), b = exact(last); a && b) {
    if (const std::optional<Wide> result = fold(op, last.type(), type, *a, *b)) {
      return first.builder->bits(type, static_cast<std::uint64_t>(*result));
    }
  }
  if (op == Op::logical_and || op == Op::logical_or) {
    if (const Value result = fold_logic(op, operands)) return result;
  }
  if ((op == Op::quotient || op == Op::modulo) && !is_float(type)) return divide(op, first, last);
  if (op == Op::bitwise_left_shift || op == Op::bitwise_right_shift) {
    if (is_below(last, bits_of(type)))
      return apply(op == Op::bitwise_left_shift ? Op::shift_left : Op::shift_right, first, last);
  }
  return expand(op, last.type(), type, operands, target);
}

bool is_below(Value value, std::int64_t limit) { return bound(value, 6).value_or(limit) < limit; }

}  // namespace ingot::jit

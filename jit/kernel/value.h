// Arithmetic on kernel values in ordinary notation. Both sides have one type, and a literal takes
// the type of the value beside it.
#pragma once

#include <concepts>
#include <type_traits>

#include "jit/kernel/builder.h"
#include "jit/support/types.h"

namespace ingot::jit {

template <class T>
concept Literal = std::is_arithmetic_v<T>;

/// `literal` in the type of `model`.
template <Literal T>
Value like(Value model, T literal) {
  if constexpr (std::integral<T>) {
    return model.builder->integer(model.type(), static_cast<std::int64_t>(literal));
  } else {
    return model.builder->number(model.type(), static_cast<double>(literal));
  }
}
inline Value like(Value /*model*/, Value value) { return value; }

template <class... Rest>
Value apply(Op op, Value first, Rest... rest) {
  return first.builder->apply(op, {first, like(first, rest)...});
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INGOT_VALUE_OPERATOR(symbol, op)                                     \
  inline Value operator symbol(Value a, Value b) { return apply(op, a, b); } \
  Value operator symbol(Value a, Literal auto b) { return apply(op, a, b); } \
  Value operator symbol(Literal auto a, Value b) { return apply(op, like(b, a), b); }
// NOLINTEND(bugprone-macro-parentheses)
INGOT_VALUE_OPERATOR(+, Op::add)
INGOT_VALUE_OPERATOR(-, Op::subtract)
INGOT_VALUE_OPERATOR(*, Op::multiply)
INGOT_VALUE_OPERATOR(/, Op::divide)
INGOT_VALUE_OPERATOR(&, Op::bitwise_and)
INGOT_VALUE_OPERATOR(|, Op::bitwise_or)
INGOT_VALUE_OPERATOR(^, Op::bitwise_xor)
INGOT_VALUE_OPERATOR(<<, Op::shift_left)
INGOT_VALUE_OPERATOR(>>, Op::shift_right)
INGOT_VALUE_OPERATOR(==, Op::equal)
INGOT_VALUE_OPERATOR(!=, Op::not_equal)
INGOT_VALUE_OPERATOR(<, Op::less)
INGOT_VALUE_OPERATOR(<=, Op::less_equal)
INGOT_VALUE_OPERATOR(>, Op::greater)
INGOT_VALUE_OPERATOR(>=, Op::greater_equal)
#undef INGOT_VALUE_OPERATOR

inline Value operator-(Value x) { return apply(Op::negative, x); }
inline Value operator~(Value x) { return apply(Op::bitwise_invert, x); }
inline Value abs(Value x) { return apply(Op::abs, x); }
Value fma(Value a, auto b, auto c) { return apply(Op::fma, a, b, c); }

/// At least one arm is a value.
template <class A, class B>
Value select(Value condition, A a, B b) {
  if constexpr (Literal<A>) {
    return select(condition, like(b, a), b);
  } else {
    return condition.builder->apply(Op::select, a.type(), {condition, a, like(a, b)});
  }
}

inline Value convert(Value x, DType type) { return x.builder->apply(Op::convert, type, {x}); }
inline Value bitcast(Value x, DType type) { return x.builder->apply(Op::bitcast, type, {x}); }

inline Value as_signed(Value x) { return bitcast(x, integer_type(bytes_of(x.type()), true)); }
inline Value as_unsigned(Value x) { return bitcast(x, integer_type(bytes_of(x.type()), false)); }

}  // namespace ingot::jit

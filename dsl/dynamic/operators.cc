#include "dsl/dynamic/operators.h"

#include <algorithm>
#include <cmath>
#include <span>

#include <ingot/elementwise.h>
#include <ingot/products.h>
#include "dsl/dynamic/arithmetic.h"
#include "dsl/dynamic/callable.h"
#include "dsl/dynamic/convert.h"
#include "dsl/ops/apply.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::dynamic {
namespace {

using jit::Op;

constexpr Operator infixes[] = {
    {"+", Precedence::sum, Op::add},
    {"-", Precedence::sum, Op::subtract},
    {"*", Precedence::product, Op::multiply},
    {"/", Precedence::product, Op::divide},
    {"//", Precedence::product, Op::floor_divide},
    {"%", Precedence::product, Op::remainder},
    {"@", Precedence::product},
    {"**", Precedence::power, Op::pow},
    {"<<", Precedence::shift, Op::bitwise_left_shift},
    {">>", Precedence::shift, Op::bitwise_right_shift},
    {"&", Precedence::bitwise_and, Op::bitwise_and},
    {"^", Precedence::bitwise_xor, Op::bitwise_xor},
    {"|", Precedence::bitwise_or, Op::bitwise_or},
    {"==", Precedence::comparison, Op::equal},
    {"!=", Precedence::comparison, Op::not_equal},
    {"<", Precedence::comparison, Op::less},
    {"<=", Precedence::comparison, Op::less_equal},
    {">", Precedence::comparison, Op::greater},
    {">=", Precedence::comparison, Op::greater_equal},
    {"in", Precedence::comparison},
    {"not in", Precedence::comparison},
    {"is", Precedence::comparison},
    {"is not", Precedence::comparison},
};

constexpr Operator prefixes[] = {
    {"-", Precedence::prefix, Op::negative},
    {"+", Precedence::prefix, Op::positive},
    {"~", Precedence::prefix, Op::bitwise_invert},
};

const Operator* find(std::span<const Operator> table, std::string_view symbol) {
  const auto found = std::ranges::find(table, symbol, &Operator::symbol);
  return found == table.end() ? nullptr : &*found;
}

[[noreturn]] void refuse(const Operator& infix, const Value& a, const Value& b,
                         std::string_view advice = {}) {
  fail<TypeError>("'{}' does not take {} and {}{}", infix.symbol, describe(a), describe(b), advice);
}

bool is_inexact(const Value& value) {
  if (const auto* array = value.get<Array>()) {
    return jit::kind_of(array->dtype()) >= jit::Kind::floating;
  }
  return value.is<double>() || value.is<Complex>();
}

/// Bit operators on floats are nearly always one of two slips.
void check_bitwise(const Operator& infix, const Value& a, const Value& b) {
  if (!is_inexact(a) && !is_inexact(b)) return;
  if (infix.op == Op::bitwise_xor) refuse(infix, a, b, "; it is exclusive or, and a power is **");
  refuse(infix, a, b,
         fmt::format("; comparisons need brackets, as in (a < b) {} (c < d)", infix.symbol));
}

template <class T>
bool both_hold_the_same(const Value& a, const Value& b) {
  return a.is<T>() && b.is<T>() && *a.get<T>() == *b.get<T>();
}

bool equal(const Value& a, const Value& b);

/// The first position at which the items differ, or the end of the shorter sequence.
std::int64_t mismatch(const Sequence& a, const Sequence& b) {
  std::int64_t index = 0;
  while (index < std::min(a.size(), b.size()) && equal(a[index], b[index])) ++index;
  return index;
}

bool equal(const Value& a, const Value& b) {
  if (a.is<Array>() || b.is<Array>()) {
    fail<TypeError>("an array cannot be compared as an item of a tuple or list");
  }
  if (a.is_number() && b.is_number()) return compare(Op::equal, a, b);
  if (a.is<Sequence>() && b.is<Sequence>()) {
    const Sequence& left = *a.get<Sequence>();
    const Sequence& right = *b.get<Sequence>();
    if (left.type() != right.type() || left.size() != right.size()) return false;
    if (left.type() == Sequence::Type::range && left.size() > 2)
      return equal(left[0], right[0]) && equal(left[1], right[1]);
    return mismatch(left, right) == left.size();
  }
  return (a.is<None>() && b.is<None>()) || (a.is<Ellipsis>() && b.is<Ellipsis>()) ||
         both_hold_the_same<std::string_view>(a, b) || both_hold_the_same<DType>(a, b) ||
         both_hold_the_same<Device>(a, b) || both_hold_the_same<const Callable*>(a, b);
}

/// Of a range with at least two items, however many.
bool is_in_range(const Value& item, const Sequence& range) {
  const long double real = item.is<Complex>() ? item.complex().real() : item.real();
  if (std::isnan(real) || std::abs(real) >= 0x1p64L) return false;
  const Wide first = range[0].get<Whole>()->value();
  const Wide index = (static_cast<Wide>(real) - first) / (range[1].get<Whole>()->value() - first);
  return index >= 0 && index < range.size() && equal(item, range[static_cast<std::int64_t>(index)]);
}

bool contains(const Operator& infix, const Value& item, const Value& container) {
  const auto* items = container.get<Sequence>();
  if (items == nullptr)
    refuse(infix, item, container, "; its right side is a tuple, list or range");
  if (items->type() == Sequence::Type::range && items->size() > 1 && !item.is<Array>())
    return item.is_number() && is_in_range(item, *items);
  for (std::int64_t index = 0; index < items->size(); ++index) {
    if (equal(item, (*items)[index])) return true;
  }
  return false;
}

/// Values have no identity, so only Python's singletons can be told by it.
bool identical(const Operator& infix, const Value& a, const Value& b) {
  if (a.is<None>() || b.is<None>()) return a.is<None>() && b.is<None>();
  if (a.is<bool>() || b.is<bool>()) return both_hold_the_same<bool>(a, b);
  refuse(infix, a, b, "; it tests for None, True or False, and == compares values");
}

Value apply_named(const Operator& infix, const Value& a, const Value& b) {
  if (infix.symbol == "@") {
    if (!a.is<Array>() && !b.is<Array>()) refuse(infix, a, b, "; asarray makes an array");
    const Array& model = *(a.is<Array>() ? a : b).get<Array>();
    return checked("matmul",
                   [&] { return matmul(to_array_beside(a, model), to_array_beside(b, model)); });
  }
  const bool holds =
      infix.symbol.starts_with("is") ? identical(infix, a, b) : contains(infix, a, b);
  return holds != (infix.symbol.find("not") != std::string_view::npos);
}

const Sequence* tuple_or_list(const Value& value) {
  const auto* items = value.get<Sequence>();
  return items != nullptr && items->type() != Sequence::Type::range ? items : nullptr;
}

Value join(const Sequence& a, const Sequence& b) {
  Sequence::check_size(a.size() + b.size());
  std::vector<Value> items(a.size() + b.size());
  for (std::int64_t index = 0; index < std::ssize(items); ++index)
    items[index] = index < a.size() ? a[index] : b[index - a.size()];
  return Sequence(a.type(), std::move(items));
}

Value repeat(const Sequence& once, Wide times) {
  const Wide size = std::max<Wide>(times, 0) * once.size();
  Sequence::check_size(size);
  std::vector<Value> items(static_cast<std::size_t>(size));
  for (std::int64_t index = 0; index < size; ++index) items[index] = once[index % once.size()];
  return Sequence(once.type(), std::move(items));
}

/// Between host values that are not both numbers.
Value apply_to_objects(const Operator& infix, Op op, const Value& a, const Value& b) {
  if (op == Op::equal || op == Op::not_equal) return equal(a, b) == (op == Op::equal);
  const Sequence* left = tuple_or_list(a);
  const Sequence* right = tuple_or_list(b);
  if (left != nullptr && right != nullptr && left->type() == right->type()) {
    if (op == Op::add) return join(*left, *right);
    if (infix.precedence == Precedence::comparison) {
      const std::int64_t index = mismatch(*left, *right);
      if (index < std::min(left->size(), right->size())) {
        return apply_infix(infix, (*left)[index], (*right)[index]);
      }
      return compare(op, Whole(left->size()), Whole(right->size()));
    }
  }
  if (op == Op::multiply) {
    if (const auto times = b.integer(); times && left != nullptr) return repeat(*left, *times);
    if (const auto times = a.integer(); times && right != nullptr) return repeat(*right, *times);
  }
  refuse(infix, a, b, left != nullptr || right != nullptr ? "; asarray makes an array" : "");
}

Value apply_to_numbers(const Operator& infix, Op op, const Value& a, const Value& b) {
  if (a.is<Complex>() || b.is<Complex>()) {
    if (jit::info(op).kinds.find('c') == std::string_view::npos) refuse(infix, a, b);
  } else if (infix.precedence == Precedence::shift && (a.is<double>() || b.is<double>())) {
    refuse(infix, a, b);
  }
  return infix.precedence == Precedence::comparison ? compare(op, a, b) : calculate(op, a, b);
}

/// Everything but an array beside an array or a number, kept out of that case's way.
[[gnu::noinline]] Value apply_to_others(const Operator& infix, const Value& a, const Value& b) {
  if (!infix.op) return apply_named(infix, a, b);
  if (a.is_number() && b.is_number()) return apply_to_numbers(infix, *infix.op, a, b);
  const auto* left = a.get<Array>();
  const auto* right = b.get<Array>();
  if (left == nullptr && right == nullptr) return apply_to_objects(infix, *infix.op, a, b);
  if (a.is<Sequence>()) return apply_infix(infix, to_array(a, {}, right->device()), b);
  if (b.is<Sequence>()) return apply_infix(infix, a, to_array(b, {}, left->device()));
  refuse(infix, a, b);
}

}  // namespace

const Operator* find_infix(std::string_view symbol) { return find(infixes, symbol); }
const Operator* find_prefix(std::string_view symbol) { return find(prefixes, symbol); }

Value apply_prefix(const Operator& prefix, const Value& x) {
  const Op op = prefix.op.value_or(Op::positive);
  if (const auto* array = x.get<Array>()) {
    const Operand operands[] = {*array};
    return dsl::apply_operator(op, operands);
  }
  if (const auto whole = x.integer()) {
    return Whole(op == Op::negative ? -*whole : op == Op::positive ? *whole : ~*whole);
  }
  if (!x.is_number() || op == Op::bitwise_invert) {
    fail<TypeError>("'{}' does not take {}", prefix.symbol, describe(x));
  }
  if (op == Op::positive) return x;
  return x.is<double>() ? Value(-*x.get<double>()) : Value(-x.complex());
}

Value apply_infix(const Operator& infix, const Value& a, const Value& b) {
  if (is_bitwise(infix)) check_bitwise(infix, a, b);
  const bool elementwise = a.is<Array>() ? b.is_operand() : b.is<Array>() && a.is_number();
  if (!elementwise || !infix.op) return apply_to_others(infix, a, b);
  const Operand operands[] = {a.operand(), b.operand()};
  return checked(info(*infix.op).name, [&] { return dsl::apply_operator(*infix.op, operands); });
}

Value apply_in_place(const Operator& infix, const Value& target, const Value& value) {
  Value result = apply_infix(infix, target, value);
  const auto* array = target.get<Array>();
  if (array == nullptr) return result;
  const std::string name = std::string(infix.symbol) + '=';
  return checked(name, [&] { return dsl::assignable(name, *array, *result.get<Array>()); });
}

bool is_true(const Value& value, Test test) {
  if (const auto* truth = value.get<bool>()) return *truth;
  if (const auto* array = value.get<Array>()) {
    if (array->ndim() == 0) return astype(*array, bool_).item<bool>();
    constexpr std::string_view advice[] = {
        "a condition needs one truth value, not {}; write select(condition, a, b) or any(x)",
        "'and' needs one truth value, not {}; write (a < b) & (c < d)",
        "'or' needs one truth value, not {}; write (a < b) | (c < d)",
        "'not' needs one truth value, not {}; write ~(a < b) or logical_not(x)",
        "a chained comparison needs one truth value, not {}; write (a < b) & (b < c)",
    };
    fail<TypeError>(fmt::runtime(advice[static_cast<int>(test)]), describe(value));
  }
  if (value.is_number()) return value.complex() != 0.0;
  if (const auto* items = value.get<Sequence>()) return items->size() != 0;
  if (const auto* text = value.get<std::string_view>()) return !text->empty();
  return !value.is<None>();
}

}  // namespace ingot::dynamic

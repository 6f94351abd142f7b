#include "tools/lift/writer.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "jit/support/types.h"
#include "tools/lift/tidy.h"

namespace ingot::lift {
namespace {

using Kind = Expression::Kind;

/// A larger expression gets a line of its own.
constexpr int most_terms = 12;
/// More constants than this go to a table.
constexpr std::size_t most_picked = 8;

}  // namespace

Expression constant(DType type, std::uint64_t bits) {
  return {
      .type = type,
      .number = static_cast<std::int64_t>(bits & ~std::uint64_t{0} >> (64 - jit::bits_of(type)))};
}

std::string Writer::unique(std::string_view name) {
  std::string stem(name.empty() ? "t" : name);
  std::ranges::replace_if(
      stem, [](unsigned char c) { return c > 127 || std::isalnum(c) == 0; }, '_');
  std::string result = stem;
  while (!names_.insert(result).second) result = stem + "_" + std::to_string(++suffixes_[stem]);
  return result;
}

Expression Writer::variable(std::string_view name, DType type) {
  routine.variables.push_back({unique(name), type});
  return variable(static_cast<int>(routine.variables.size()) - 1);
}

Expression Writer::variable(int number) const {
  return {.kind = Kind::variable, .type = routine.variables[number].type, .number = number};
}

void Writer::add(jit::Statement statement) {
  ++size_;
  block_->push_back(std::move(statement));
}

void Writer::assign(const Expression& variable, Expression value) {
  add({.value = std::move(value), .variable = static_cast<int>(variable.number)});
}

Expression Writer::pinned(Expression value) {
  if (is_constant(value) || (value.kind == Kind::variable && pins_.contains(value.number)))
    return value;
  Expression pin = variable("t", value.type);
  assign(pin, std::move(value));
  pins_.insert(pin.number);
  return pin;
}

Expression Writer::apply(Op op, std::vector<Expression> operands) {
  const DType type = info(op).rule == jit::TypeRule::predicate ? bool_ : operands.back().type;
  Expression result = {Kind::apply, op, type, 0, std::move(operands)};
  int terms = 0;
  jit::for_each_expression(result, [&](const Expression&) { ++terms; });
  return terms > most_terms ? pinned(std::move(result)) : result;
}

Expression Writer::convert(Expression value, DType type) {
  if (value.type == type) return value;
  if (is_constant(value) && jit::is_integer(value.type) && jit::is_integer(type)) {
    const int unused = jit::is_signed(value.type) ? 64 - jit::bits_of(value.type) : 0;
    return constant(type, value.number << unused >> unused);
  }
  return {Kind::apply, Op::astype, type, 0, {std::move(value)}};
}

// A uint64 past the range of int64 becomes negative, and so is still out of range.
Expression Writer::as_index(Expression value) {
  if (value.kind == Kind::apply && value.op == Op::astype && jit::bytes_of(value.type) == 8 &&
      value.operands[0].type == int32) {
    return value.operands[0];
  }
  const DType type = jit::bytes_of(value.type) < 4 || value.type == int32 ? int32 : int64;
  return convert(std::move(value), type);
}

Expression Writer::checked(Expression index, std::int64_t extent, std::string_view array) {
  index = as_index(std::move(index));
  const bool negative = index.number >> (jit::bits_of(index.type) - 1) != 0;
  if (is_constant(index) && !negative && index.number < extent)
    return constant(int32, index.number);
  std::string name(array);
  std::erase_if(name,
                [](unsigned char c) { return c > 127 || (std::isalnum(c) == 0 && c != '_'); });
  routine.checks.push_back(
      {name.empty() || std::isdigit(name[0]) != 0 ? "array" : name, -1, extent});
  return pinned(
      {Kind::checked, Op::positive, int32, std::ssize(routine.checks) - 1, {std::move(index)}});
}

Expression Writer::load(int table, std::vector<Expression> indices) {
  for (Expression& index : indices) index = as_index(std::move(index));
  return pinned(
      {Kind::load, Op::positive, routine.tables[table].named.type, table, std::move(indices)});
}

Expression Writer::pick(const Expression& number, std::vector<Expression> choices) {
  const DType type = choices[0].type;
  if (choices.size() == 1) return choices[0];
  if (choices.size() > most_picked && std::ranges::all_of(choices, is_constant)) {
    std::vector<std::uint64_t> values(choices.size());
    std::ranges::transform(choices, values.begin(), &Expression::number);
    const auto [entry, is_new] = tables_.try_emplace({type, values});
    if (is_new) entry->second = routine.add_table({unique("table"), type, 1}, std::move(values));
    return load(entry->second, {number});
  }
  choices.insert(choices.begin(), number);
  return pinned({Kind::pick, Op::positive, type, 0, std::move(choices)});
}

jit::Block Writer::gather(const Write& write) {
  jit::Block block;
  jit::Block* const outer = std::exchange(block_, &block);
  write();
  block_ = outer;
  return block;
}

void Writer::branch(const Expression& condition, const Write& body, const Write& otherwise) {
  if (is_constant(condition)) return condition.number != 0 ? body() : otherwise();
  add({jit::Statement::Kind::branch, condition, -1, gather(body), gather(otherwise)});
}

void Writer::loop(const Expression& condition, jit::Block body) {
  add({jit::Statement::Kind::loop, condition, -1, std::move(body)});
}

jit::Routine Writer::finish() && {
  skip_copies(routine);
  drop_unused(routine);
  declare_variables(routine);
  return std::move(routine);
}

}  // namespace ingot::lift

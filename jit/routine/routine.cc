#include "jit/routine/routine.h"

#include <fmt/core.h>

#include <algorithm>

#include "jit/support/types.h"

namespace ingot::jit {
namespace {

/// A guess at how often a loop runs.
constexpr double trips = 16;

std::vector<Routine::Named> parts(const Routine::Named& whole) {
  if (!is_complex(whole.type)) return {whole};
  const DType type = part_type(whole.type);
  return {{whole.name + ".re", type, whole.rank}, {whole.name + ".im", type, whole.rank}};
}

double own_cost(const Expression& expression) {
  switch (expression.kind) {
    case Expression::Kind::apply: return info(expression.op).cost;
    case Expression::Kind::pick: return 2 * static_cast<double>(expression.operands.size());
    case Expression::Kind::checked: return 4;
    case Expression::Kind::load: return 16;
    default: return 0;
  }
}

}  // namespace

void Routine::add_parameter(const Named& parameter) {
  parameters.push_back(parameter);
  for (const Named& part : parts(parameter)) {
    part.rank > 0 ? void(add_table(part)) : variables.push_back(part);
  }
  inputs = static_cast<int>(variables.size());
}

void Routine::add_result(const Named& result) {
  results.push_back(result);
  for (const Named& part : parts(result)) variables.push_back(part);
  outputs = static_cast<int>(variables.size()) - inputs;
}

int Routine::add_table(const Named& named, std::vector<std::uint64_t> values) {
  const auto number = static_cast<int>(tables.size());
  tables.push_back({named, static_cast<int>(checks.size()), std::move(values)});
  for (int axis = 0; axis < named.rank; ++axis) checks.push_back({named.name, number, axis});
  return number;
}

std::string Routine::explain(int check,
                             const std::function<std::int64_t(int, int)>& extent_of) const {
  const auto& [array, table, number] = checks[check];
  const bool has_axes = table >= 0 && tables[table].named.rank > 1;
  return fmt::format("{}'{}' in {}, of extent {}",
                     has_axes ? fmt::format("axis {} of ", number) : "", array, name,
                     table < 0 ? number : extent_of(table, static_cast<int>(number)));
}

void for_each_expression(const Expression& expression,
                         const std::function<void(const Expression&)>& visit) {
  visit(expression);
  for (const Expression& operand : expression.operands) for_each_expression(operand, visit);
}

void for_each_statement(const Block& block, const std::function<void(const Statement&)>& visit) {
  for (const Statement& statement : block) {
    visit(statement);
    for_each_statement(statement.body, visit);
    for_each_statement(statement.otherwise, visit);
  }
}

void rewrite(Block& block, const std::function<void(Expression&)>& expression,
             const std::function<int(int)>& variable) {
  const auto visit = [&](const auto& self, Expression& each) -> void {
    for (Expression& operand : each.operands) self(self, operand);
    if (each.kind == Expression::Kind::variable)
      each.number = variable(static_cast<int>(each.number));
    expression(each);
  };
  for (Statement& statement : block) {
    visit(visit, statement.value);
    if (statement.variable >= 0) statement.variable = variable(statement.variable);
    rewrite(statement.body, expression, variable);
    rewrite(statement.otherwise, expression, variable);
  }
}

bool uses_type(const Block& block, DType type) {
  bool found = false;
  for_each_statement(block, [&](const Statement& statement) {
    for_each_expression(statement.value,
                        [&](const Expression& each) { found |= each.type == type; });
  });
  return found;
}

Weight weight_of(const Block& block) {
  Weight total;
  for (const Statement& statement : block) {
    const bool loops = statement.kind == Statement::Kind::loop;
    const auto add = [&](const Weight& part) {
      total.code += part.code;
      total.work = std::min(total.work + part.work * (loops ? trips : 1), 1e6);
      total.loops |= loops || part.loops;
      total.widest = std::max(total.widest, part.widest);
    };
    for_each_expression(statement.value, [&](const Expression& each) {
      const bool computes = each.kind == Expression::Kind::apply && each.op != Op::astype;
      add({std::min(own_cost(each), 80.0), own_cost(each), false,
           computes ? bytes_of(each.type) : 1});
    });
    add(weight_of(statement.body));
    add(weight_of(statement.otherwise));
  }
  return total;
}

}  // namespace ingot::jit

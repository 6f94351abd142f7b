#include "jit/routine/differentiate.h"

#include <algorithm>
#include <utility>

#include "jit/scalar/expression.h"
#include "jit/scalar/rules.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::jit {
namespace {

using Kind = Expression::Kind;

/// Adds variables to a routine, in the order that `Routine` wants.
class Writer {
 public:
  explicit Writer(std::string name) { routine.name = std::move(name); }

  Expression input(DType type) { return add(&Routine::add_parameter, type); }
  Expression output(DType type) { return add(&Routine::add_result, type); }
  Expression local(DType type) {
    routine.variables.push_back(named(type));
    return last();
  }

  void assign(const Expression& target, Expression value) const {
    block->push_back({Statement::Kind::assign, std::move(value), static_cast<int>(target.number)});
  }
  Expression keep(const Expression& value) {
    Expression kept = local(value.type);
    assign(kept, value);
    return kept;
  }

  [[nodiscard]] std::string text() const {
    if (routine.inputs + routine.outputs + routine.tables.size() > most_routine_arrays) {
      fail<TypeError>(
          "{} would take more than the {} arrays that a function can; use a smaller state, or "
          "fewer parameters",
          routine.name, most_routine_arrays);
    }
    return to_string(routine);
  }

  Routine routine;
  Block* block = &routine.body;

 private:
  [[nodiscard]] Routine::Named named(DType type) const {
    return {fmt::format("v{}", routine.variables.size()), type};
  }
  [[nodiscard]] Expression last() const {
    return variable(routine.variables.back().type, static_cast<int>(routine.variables.size()) - 1);
  }
  Expression add(void (Routine::*how)(const Routine::Named&), DType type) {
    (routine.*how)(named(type));
    return last();
  }
};

class Differentiator {
 public:
  Differentiator(const Routine& source, int operand)
      : source_(source),
        table_(operand - source.inputs),
        active_(source.variables.size()),
        to_("derivative_of_" + source.name) {
    if (table_ < 0) active_[operand] = true;
    for (bool grew = true; std::exchange(grew, false);) {
      for_each_statement(source.body, [&](const Statement& statement) {
        if (statement.variable >= 0 && !active_[statement.variable] && is_active(statement.value))
          active_[statement.variable] = grew = true;
      });
    }
    for (int k = 0; k < source.outputs; ++k) {
      if (active_[source.inputs + k] && is_float(source.variables[source.inputs + k].type))
        result_.outputs.push_back(k);
    }
    declare(operand);
  }

  Differentiated run() && {
    if (result_.outputs.empty()) return result_;
    write(source_.body, to_.routine.body);
    for (auto out = outputs_.begin(); const int k : result_.outputs) {
      to_.assign(*out++, variables_[source_.inputs + k].tangent);
      to_.assign(*out++, variables_[source_.inputs + k].live);
    }
    result_.text = to_.text();
    return result_;
  }

 private:
  /// Where `live` is false the tangent is 0, whatever it would be multiplied by.
  struct Dual {
    Expression value;
    Expression tangent;
    Expression live;
  };

  /// An integer is active only if it holds a float's bits.
  [[nodiscard]] bool is_active(const Expression& x) const {
    if (x.kind == Kind::variable) return active_[x.number];
    if (x.kind == Kind::load) return x.number == table_;
    if (x.type == bool_ || (x.kind != Kind::apply && x.kind != Kind::pick)) return false;
    if (x.op == Op::astype && is_float(x.operands[0].type) && !is_float(x.type)) return false;
    return std::any_of(x.operands.begin() + (x.kind == Kind::pick), x.operands.end(),
                       [&](const Expression& operand) { return is_active(operand); });
  }

  void declare(int seed) {
    std::vector<Expression> values(source_.inputs);
    for (int k = 0; k < source_.inputs; ++k) values[k] = to_.input(source_.variables[k].type);
    if (table_ >= 0) wanted_ = to_.input(int32);
    for (const Routine::Table& table : source_.tables) to_.routine.add_parameter(table.named);
    to_.routine.checks = source_.checks;
    for (const int k : result_.outputs)
      outputs_.insert(outputs_.end(),
                      {to_.output(source_.variables[source_.inputs + k].type), to_.output(bool_)});
    if (table_ >= 0) {
      position_ = to_.output(int64);
      loads_ = to_.output(int32);
    }
    for (int k = 0; const Routine::Named& each : source_.variables) {
      variables_.push_back({k < source_.inputs ? values[k] : to_.local(each.type),
                            to_.local(each.type), to_.local(bool_)});
      if (k < source_.inputs + source_.outputs) {
        const Expression value = k < source_.inputs ? values[k] : constant(each.type, 0);
        assign(k, {value, constant(each.type, k == seed && table_ < 0),
                   constant(bool_, k == seed && table_ < 0)});
      }
      ++k;
    }
  }

  void assign(int variable, const Dual& from) {
    const Dual& to = variables_[variable];
    to_.assign(to.value, from.value);
    if (!active_[variable] || !is_float(to.value.type)) return;
    to_.assign(to.tangent, from.tangent);
    to_.assign(to.live, from.live);
  }

  [[nodiscard]] Expression renamed(Expression x) const {
    if (x.kind == Kind::variable) return variables_[x.number].value;
    for (Expression& operand : x.operands) operand = renamed(std::move(operand));
    return x;
  }

  Dual load(const Expression& x) {
    ++result_.loads;
    Expression position = constant(int64, 0);
    for (int axis = 0; const Expression& index : x.operands) {
      const Expression extent = {
          Kind::extent, Op::positive, int64, table_, {constant(int32, axis++)}};
      position = position * extent + converted(index, int64);
    }
    const Expression chosen = to_.keep(loads_ == wanted_);
    to_.assign(position_, select(chosen, position, position_));
    to_.assign(loads_, loads_ + 1);
    return {to_.keep(x), converted(chosen, x.type), chosen};
  }

  Dual dual_of(const Expression& x) {
    const Expression zero = constant(x.type, 0);
    if (!is_float(x.type) || !is_active(x)) return {renamed(x), zero, constant(bool_, 0)};
    if (x.kind == Kind::variable) return variables_[x.number];
    if (x.kind == Kind::load) return load(renamed(x));

    Expression y = x;
    std::vector<Dual> duals;
    for (Expression& operand : y.operands)
      operand = to_.keep(duals.emplace_back(dual_of(operand)).value);
    Dual result = {to_.keep(y), zero, constant(bool_, 0)};
    if (x.kind == Kind::pick) {
      for (const auto member : {&Dual::tangent, &Dual::live}) {
        for (std::size_t k = 1; k < duals.size(); ++k) y.operands[k] = duals[k].*member;
        y.type = y.operands.back().type;
        result.*member = to_.keep(y);
      }
      return result;
    }
    if (!is_float(x.operands.back().type))
      fail<TypeError>("{} works on the bits of a float, and bitcast has no derivative rule",
                      source_.name);
    if (x.op == Op::astype)
      return {result.value, to_.keep(converted(duals[0].tangent, x.type)), duals[0].live};
    for (int k = 0; k < std::ssize(duals); ++k) {
      const std::optional<Partial> rule =
          is_active(x.operands[k]) ? partial(x.op, k, y.operands, result.value) : std::nullopt;
      if (!rule) continue;
      const Expression live = to_.keep(rule->where ? duals[k].live & *rule->where : duals[k].live);
      result.tangent =
          to_.keep(result.tangent + select(live, duals[k].tangent * rule->factor, zero));
      result.live = to_.keep(result.live | live);
    }
    return result;
  }

  void write(const Block& from, Block& to) {
    Block* const outer = std::exchange(to_.block, &to);
    for (const Statement& statement : from) {
      if (statement.kind == Statement::Kind::assign) {
        assign(statement.variable, dual_of(statement.value));
        continue;
      }
      Statement control = {statement.kind, renamed(statement.value)};
      write(statement.body, control.body);
      write(statement.otherwise, control.otherwise);
      to.push_back(std::move(control));
    }
    to_.block = outer;
  }

  const Routine& source_;
  /// Negative unless the derivative is by a table.
  int table_;
  std::vector<bool> active_;
  Writer to_;
  std::vector<Dual> variables_;
  std::vector<Expression> outputs_;
  Expression wanted_;
  Expression position_;
  Expression loads_;
  Differentiated result_;
};

}  // namespace

Differentiated differentiate(const Routine& routine, int operand) {
  return Differentiator(routine, operand).run();
}

std::string linear_step(std::span<const DType> state,
                        std::span<const std::pair<int, int>> factors) {
  Writer to("derivative_of_a_scan");
  std::vector<Expression> before;
  std::vector<Expression> after;
  for (const DType type : state) before.push_back(to.input(type));
  for (const DType type : state) after.push_back(to.input(type));
  for (const auto [row, column] : factors)
    after[row] = after[row] + to.input(state[row]) * converted(before[column], state[row]);
  for (const Expression& next : after) to.assign(to.output(next.type), next);
  return to.text();
}

}  // namespace ingot::jit

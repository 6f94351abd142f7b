#include "jit/routine/inline.h"

#include <algorithm>
#include <set>
#include <utility>

#include "jit/kernel/value.h"
#include "jit/routine/arithmetic.h"
#include "jit/support/shape.h"

namespace ingot::jit {
namespace {

using Kind = Expression::Kind;

/// A branch of up to this many instructions costs less to run than to skip.
constexpr double cheap_branch = 24;
/// A loop is unrolled if that takes no more rounds and instructions than these.
constexpr int most_rounds = 32;
constexpr double most_unrolled = 800;
/// No more loops are tried once this much has been unrolled, or tried in vain.
constexpr double unrolling_allowance = 40000;

class Inliner {
 public:
  Inliner(Builder& builder, const Target& target, const Routine& routine,
          const std::vector<TableAccess>& tables)
      : builder_(builder),
        target_(target),
        routine_(routine),
        tables_(tables),
        failed_check_(static_cast<int>(routine.variables.size())),
        failed_index_(failed_check_ + 1),
        values_(failed_index_ + 1),
        active_(builder.bits(bool_, 1)) {}

  Inlined run(const Values& inputs) && {
    std::ranges::copy(inputs, values_.begin());
    for (int k = routine_.inputs; k < routine_.inputs + routine_.outputs; ++k)
      values_[k] = builder_.bits(routine_.variables[k].type, 0);
    values_[failed_check_] = builder_.bits(int32, 0);
    values_[failed_index_] = builder_.bits(int64, 0);
    run(routine_.body);
    Inlined result = {
        {&values_[routine_.inputs], &values_[routine_.inputs + routine_.outputs]}, {}, {}};
    if (constant_of(values_[failed_check_]) == 0) return result;
    return {std::move(result.outputs), values_[failed_check_], values_[failed_index_]};
  }

 private:
  template <class... Rest>
  Value op(Op which, DType type, Rest... operands) {
    return compute(which, type, {operands...}, target_);
  }
  Value both(Value a, Value b) { return op(Op::logical_and, bool_, a, b); }
  Value either(Value condition, Value a, Value b) {
    return op(Op::select, a.type(), condition, a, b);
  }
  Value is_sound() { return op(Op::equal, bool_, values_[failed_check_], builder_.bits(int32, 0)); }

  Value checked(Value index, int check, std::int64_t known_extent, Value extent) {
    if (is_below(index, known_extent)) return index;
    if (known_extent > INT32_MAX) index = convert(index, int64);
    const DType natural = integer_type(bytes_of(index.type()), false);
    const Value bad = bitcast(index, natural) >= convert(extent, natural);
    const Value first = both(both(bad, active_), is_sound());
    values_[failed_index_] = either(first, convert(index, int64), values_[failed_index_]);
    values_[failed_check_] = either(first, builder_.bits(int32, check + 1), values_[failed_check_]);
    return select(bad, 0, index);
  }

  Value load(int number, Values positions) {
    const Routine::Table& table = routine_.tables[number];
    const TableAccess& access = tables_[number];
    for (int axis = 0; axis < table.named.rank; ++axis) {
      positions[axis] = checked(positions[axis], table.first_check + axis, access.shape[axis],
                                access.extents[axis]);
    }
    if (element_count(access.shape) == 0) return builder_.bits(table.named.type, 0);
    const std::optional<std::int64_t> known = constant_of(positions[0]);
    if (known && !table.values.empty())
      return builder_.bits(table.named.type, table.values[*known]);
    return access.load(positions);
  }

  Value pick(const Values& operands) {
    Value result = operands[1];
    for (int k = 1; k + 1 < std::ssize(operands); ++k) {
      result =
          either(op(Op::equal, bool_, operands[0], like(operands[0], k)), operands[k + 1], result);
    }
    return result;
  }

  Value evaluate(const Expression& expression) {
    Values operands;
    operands.reserve(expression.operands.size());
    for (const Expression& operand : expression.operands) operands.push_back(evaluate(operand));
    const auto number = static_cast<int>(expression.number);
    Value result;
    switch (expression.kind) {
      case Kind::constant: return builder_.bits(expression.type, expression.number);
      case Kind::variable: return values_[number];
      case Kind::extent: return tables_[number].extents[expression.operands[0].number];
      case Kind::apply: result = compute(expression.op, expression.type, operands, target_); break;
      case Kind::pick: result = pick(operands); break;
      case Kind::load: result = load(number, operands); break;
      case Kind::checked: {
        const std::int64_t extent = routine_.checks[number].number;
        result = op(Op::astype, int32,
                    checked(operands[0], number, extent, builder_.bits(int64, extent)));
      }
    }
    const bool is_free = builder_[result].code == Code::constant ||
                         (expression.kind == Kind::pick && constant_of(operands[0]));
    if (!is_free)
      spent_ += expression.kind == Kind::apply ? std::min(info(expression.op).cost, 80) : 8;
    return result;
  }

  /// The variables from outside that some blocks write, and those that they only read.
  struct Uses {
    std::set<int> written;
    std::set<int> read;
  };

  Uses uses_of(const Statement& control, const Block& block) const {
    Uses uses;
    const auto note = [&](const Statement& statement) {
      if (statement.variable >= 0 && values_[statement.variable])
        uses.written.insert(statement.variable);
      for_each_expression(statement.value, [&](const Expression& each) {
        if (each.kind == Kind::variable && values_[each.number])
          uses.read.insert(static_cast<int>(each.number));
        if (each.kind == Kind::load || each.kind == Kind::checked)
          uses.written.insert({failed_check_, failed_index_});
      });
    };
    if (control.kind == Statement::Kind::loop) note(control);
    for_each_statement(block, note);
    uses.read.insert(failed_check_);
    std::erase_if(uses.read, [&](int variable) { return uses.written.contains(variable); });
    return uses;
  }

  /// Runs a block for the lanes in `mask`, and ends its variables.
  void run_for(Value mask, const Block& block) {
    const Value outer = std::exchange(active_, mask);
    std::vector<int> locals;
    for (const Statement& statement : block) {
      if (statement.variable >= 0 && !values_[statement.variable])
        locals.push_back(statement.variable);
    }
    run(block);
    for (const int local : locals) values_[local] = {};
    active_ = outer;
  }

  /// The values after a block has run for all lanes, leaving the present ones as they were.
  Values speculate(Value condition, const Block& block) {
    Values before = values_;
    run_for(both(condition, active_), block);
    return std::exchange(values_, std::move(before));
  }

  void merge(Value condition, const Values& if_true, const Values& if_false) {
    for (std::size_t k = 0; k < values_.size(); ++k) {
      if (values_[k]) values_[k] = either(condition, if_true[k], if_false[k]);
    }
  }

  void in_region(const Statement& control, Value condition, const Block& block) {
    const bool loops = control.kind == Statement::Kind::loop;
    const Uses uses = uses_of(control, block);
    condition = both(condition, active_);
    RegionId home = builder_.region_of(condition);
    for (const std::set<int>& variables : {uses.written, uses.read}) {
      for (const int each : variables)
        home = builder_.deeper(home, builder_.region_of(values_[each]));
    }
    const RegionId region =
        builder_.open(loops ? Code::repeat : Code::when, home, {}, loops ? 16 : 0.5);
    if (loops) builder_.leave_open(region);
    const Value taking_part = builder_.carry(region, condition);

    Values outside = values_;
    Values carried;
    const auto enter = [&](int variable) {
      const Value inside = builder_.carry(region, values_[variable]);
      if (loops || builder_[values_[variable]].code != Code::constant) values_[variable] = inside;
      return inside;
    };
    std::ranges::transform(uses.written, std::back_inserter(carried), enter);
    // Work on what is not carried moves out of the region, which is welcome only in a loop.
    if (!loops) std::ranges::for_each(uses.read, enter);
    run_for(taking_part, block);
    if (loops) builder_.yield(taking_part, goes_on(control, taking_part));
    for (std::size_t k = 0; const int variable : uses.written) {
      const Value inside = carried[k++];
      const bool kept =
          values_[variable].id == inside.id || values_[variable].id == outside[variable].id;
      if (!kept) outside[variable] = builder_.yield(inside, values_[variable]);
    }
    values_ = std::move(outside);
  }

  Value goes_on(const Statement& loop, Value mask) {
    const Value outer = std::exchange(active_, mask);
    const Value condition = evaluate(loop.value);
    active_ = outer;
    return both(condition, is_sound());
  }

  static bool is_cheap(const Block& block) {
    const Weight weight = weight_of(block);
    return !weight.loops && weight.work <= cheap_branch;
  }

  void run_branch(const Statement& branch) {
    const Value condition = evaluate(branch.value);
    if (const auto known = constant_of(condition))
      return run_for(active_, *known != 0 ? branch.body : branch.otherwise);
    if (is_cheap(branch.body) && is_cheap(branch.otherwise)) {
      const Values if_true = speculate(condition, branch.body);
      return merge(condition, if_true, speculate(~condition, branch.otherwise));
    }
    for (const auto& [mask, block] :
         {std::pair(condition, &branch.body), std::pair(~condition, &branch.otherwise)}) {
      is_cheap(*block) ? merge(mask, speculate(mask, *block), values_)
                       : in_region(branch, mask, *block);
    }
  }

  /// Changes nothing unless constants end the loop soon.
  bool unroll(const Statement& loop) {
    const Values before = values_;
    const double limit = std::min(spent_ + most_unrolled, unrolling_allowance);
    for (int round = 0; round <= most_rounds && spent_ < limit; ++round) {
      const std::optional<std::int64_t> again = constant_of(evaluate(loop.value));
      if (again == 0) return true;
      if (!again) break;
      run_for(active_, loop.body);
      ++spent_;
    }
    values_ = before;
    return false;
  }

  void run(const Block& block) {
    for (const Statement& statement : block) {
      if (statement.kind == Statement::Kind::assign) {
        const Value value = evaluate(statement.value);
        values_[statement.variable] = value;
      } else if (statement.kind == Statement::Kind::branch) {
        run_branch(statement);
      } else if (!unroll(statement)) {
        in_region(statement, goes_on(statement, active_), statement.body);
      }
    }
  }

  Builder& builder_;
  const Target& target_;
  const Routine& routine_;
  const std::vector<TableAccess>& tables_;
  /// Two more variables.
  int failed_check_;
  int failed_index_;
  /// Null for a variable that is out of scope.
  Values values_;
  /// The lanes that really are here.
  Value active_;
  double spent_ = 0;
};

}  // namespace

Inlined inline_routine(Builder& builder, const Target& target, const Routine& routine,
                       const Values& inputs, const std::vector<TableAccess>& tables) {
  return Inliner(builder, target, routine, tables).run(inputs);
}

}  // namespace ingot::jit

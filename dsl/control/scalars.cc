#include "dsl/control/scalars.h"

#include <algorithm>

#include "dsl/control/branch.h"
#include "dsl/control/custom.h"
#include "dsl/control/loop.h"
#include "jit/support/fail.h"
#include "jit/support/shape.h"
#include "jit/support/types.h"

namespace ingot::dsl {
namespace {

using jit::Expression;
using jit::NodeKind;
using jit::Op;
using jit::Statement;
using Kind = Expression::Kind;

// Beyond these, a plan's vectors are quicker to run, and much quicker to compile.
constexpr std::int64_t most_elements = 64;
constexpr int most_code = 1600;
/// Further floats become constants of the routine.
constexpr std::size_t most_numbers = 48;
/// Until the routine is finished, a variable's number has its role above these bits.
constexpr int role_shift = 24;

Expression integer(DType type, std::int64_t value) {
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * jit::bytes_of(type));
  return {.type = type, .number = static_cast<std::int64_t>(value & mask)};
}

void for_each_place(const Shape& shape, const std::function<void(const Shape&)>& visit) {
  for (std::int64_t position = 0; position < jit::element_count(shape); ++position) {
    Shape where = shape;
    for (std::int64_t axis = shape.size(), rest = position; axis-- > 0; rest /= shape[axis])
      where[axis] = rest % shape[axis];
    visit(where);
  }
}

Expression element(const ScalarWriter::Value& x, std::int64_t position) {
  if (x.table < 0) return x.elements[position];
  return {Kind::load, Op::positive, x.form.type, x.table, {integer(int64, position)}};
}

Expression broadcast_element(const ScalarWriter::Value& x, const Shape& where) {
  std::int64_t position = 0;
  for (int axis = -x.form.shape.size(); axis < 0; ++axis)
    position = position * x.form.shape[axis] + (x.form.shape[axis] == 1 ? 0 : where[axis]);
  return element(x, position);
}

}  // namespace

std::int64_t ScalarWriter::count_of(const Form& form) {
  const std::int64_t count = jit::element_count(form.shape);
  if (count == 0 || count > most_elements || jit::is_half(form.type) || jit::is_complex(form.type))
    throw Unsuited();
  return count;
}

ScalarWriter::Value ScalarWriter::variables(Role role, const Form& form) {
  Value value = {form};
  std::vector<DType>& known = variables_[static_cast<int>(role)];
  for (std::int64_t k = count_of(form); k > 0; --k) {
    value.elements.push_back(jit::variable(
        form.type, static_cast<int>(role) << role_shift | static_cast<int>(known.size())));
    known.push_back(form.type);
  }
  return value;
}

ScalarWriter::Value ScalarWriter::table(const Form& form) {
  count_of({form.type, {}});
  tables_.push_back(form.type);
  return {form, {}, static_cast<int>(tables_.size()) - 1};
}

Expression ScalarWriter::let(Expression value) {
  code_ += value.kind == Kind::apply ? std::clamp(info(value.op).cost, 1, 80)
                                     : static_cast<int>(value.operands.size());
  if (code_ > most_code) throw Unsuited();
  Expression name = variables(Role::local, {value.type, {}}).elements[0];
  block_.push_back({.value = std::move(value), .variable = static_cast<int>(name.number)});
  return name;
}

Expression ScalarWriter::apply(Op op, DType type, std::vector<Expression> operands) {
  return op == Op::positive ? operands[0] : let({Kind::apply, op, type, 0, std::move(operands)});
}

Expression ScalarWriter::number(DType type, std::uint64_t bits) {
  if (!jit::is_float(type)) return integer(type, static_cast<std::int64_t>(bits));
  const std::pair key(type, bits);
  if (!number_inputs_.contains(key)) {
    if (numbers_.size() == most_numbers)
      return {.type = type, .number = static_cast<std::int64_t>(bits)};
    numbers_.push_back(key);
    number_inputs_[key] = variables(Role::input, {type, {}}).elements[0];
  }
  return number_inputs_[key];
}

std::pair<std::int64_t, std::optional<Expression>> ScalarWriter::position_in(
    const Value& source, const Body::Step& step, std::span<const Value> indices,
    const Shape& where) {
  const auto& view = std::get<jit::ViewAttributes>(step.attributes);
  const Strides strides = jit::row_major_strides(source.form.shape);
  const auto own = view.strides_on(strides);
  const std::int64_t fixed =
      std::inner_product(where.begin(), where.end(), own.begin(), view.offset_on(strides));
  if (indices.empty()) return {fixed, {}};
  Expression position = integer(int64, fixed);
  for (int k = 0; const Value& index : indices)
    position = position + converted(broadcast_element(index, where), int64) *
                              integer(int64, strides[view.indexed_axes[k++]]);
  return {fixed, let(position)};
}

Expression ScalarWriter::reduced(const Body::Step& step, const Value& x, const Shape& where) {
  Shape within = where;
  std::ranges::fill(within, 1);
  for (const std::int64_t axis : std::get<jit::ReduceAttributes>(step.attributes).axes)
    within[axis] = x.form.shape[axis];
  const bool finds = step.op == Op::argmin || step.op == Op::argmax;
  const DType type = x.form.type;
  count_of({type, within});
  Expression total;
  Expression found = integer(int64, 0);
  std::int64_t count = 0;
  for_each_place(within, [&](Shape at) {
    for (int axis = 0; axis < at.size(); ++axis) at[axis] += where[axis];
    const Expression next = broadcast_element(x, at);
    if (count++ == 0) {
      total = next;
    } else if (!finds) {
      total = apply(step.op, type, {total, next});
    } else {
      const auto is_number = [](const Expression& value) {
        return term(Op::equal, {value, value});
      };
      const Expression is_beyond = step.op == Op::argmin ? next < total : total < next;
      // The first NaN wins.
      const Expression is_better = let(is_number(total) & ((!is_number(next)) | is_beyond));
      found = let(select(is_better, integer(int64, count - 1), found));
      total = let(select(is_better, next, total));
    }
  });
  return finds ? found : total;
}

Expression ScalarWriter::checked(const Body::Step& step, const Expression& index) {
  const auto [extent, axis, indexer] = std::get<jit::CheckAttributes>(step.attributes);
  if (extent > INT32_MAX) throw Unsuited();
  checks_.push_back({fmt::format("axis {} of {}", axis, to_string(indexer)), -1, extent});
  const Expression wraps = (index < 0) & (!(index < integer(index.type, -extent)));
  const Expression from_start = select(wraps, index + integer(index.type, extent), index);
  return let(jit::converted(
      {Kind::checked, Op::positive, int32, std::ssize(checks_) - 1, {from_start}}, index.type));
}

/// `result` has the elements before this one.
Expression ScalarWriter::element_of(const Body::Step& step, const Values& operands,
                                    const Value& result, const Shape& where) {
  const DType type = result.form.type;
  const auto position = std::ssize(result.elements);
  switch (step.kind) {
    case NodeKind::scalar:
      return number(type, std::get<jit::ScalarAttributes>(step.attributes).value);
    case NodeKind::iota: return integer(type, position);
    case NodeKind::check: return checked(step, element(operands[0], position));
    case NodeKind::reduce: return reduced(step, operands[0], where);
    case NodeKind::map: {
      std::vector<Expression> elements;
      for (const Value& x : operands) elements.push_back(broadcast_element(x, where));
      return apply(step.op, type, std::move(elements));
    }
    case NodeKind::view:
    case NodeKind::gather: {
      const Value& source = operands[0];
      const auto [fixed, moving] = position_in(source, step, std::span(operands).subspan(1), where);
      if (!moving) return element(source, fixed);
      if (source.table >= 0) return let({Kind::load, Op::positive, type, source.table, {*moving}});
      return let({Kind::pick, Op::positive, type, 0,
                  concatenated(std::vector{converted(*moving, int32)}, source.elements)});
    }
    case NodeKind::concat: {
      const int axis = std::get<jit::ConcatAttributes>(step.attributes).axis;
      Shape at = where;
      auto part = operands.begin();
      while (at[axis] >= part->form.shape[axis]) at[axis] -= part++->form.shape[axis];
      return broadcast_element(*part, at);
    }
    case NodeKind::scan: {
      const int axis = std::get<jit::ScanAttributes>(step.attributes).axis;
      Expression next = element(operands[0], position);
      if (where[axis] == 0) return next;
      return apply(
          step.op, type,
          {result.elements[position - jit::row_major_strides(result.form.shape)[axis]], next});
    }
    case NodeKind::library: {
      if (std::get<jit::LibraryAttributes>(step.attributes).procedure != jit::Procedure::matmul)
        throw Unsuited();
      Shape left = where;
      Shape right = where;
      Expression total;
      for (std::int64_t k = 0; k < operands[0].form.shape[-1]; ++k) {
        left[left.size() - 1] = right[right.size() - 2] = k;
        const Expression next =
            apply(Op::multiply, type,
                  {broadcast_element(operands[0], left), broadcast_element(operands[1], right)});
        total = k == 0 ? next : apply(Op::add, type, {total, next});
      }
      return total;
    }
    default: throw Unsuited();
  }
}

ScalarWriter::Value ScalarWriter::scattered(const Body::Step& step, const Values& operands) {
  Value result = {operands[0].form};
  for (std::int64_t k = 0; k < count_of(result.form); ++k)
    result.elements.push_back(element(operands[0], k));
  count_of(operands[1].form);
  for_each_place(operands[1].form.shape, [&](const Shape& where) {
    const auto [fixed, moving] = position_in(result, step, std::span(operands).subspan(2), where);
    const Expression given = broadcast_element(operands[1], where);
    for (std::int64_t k = 0; Expression& old : result.elements) {
      const std::int64_t position = k++;
      if (!moving && position != fixed) continue;
      const Expression next =
          step.op == Op::positive ? given : apply(step.op, old.type, {old, given});
      old = moving ? apply(Op::select, old.type, {*moving == integer(int64, position), next, old})
                   : next;
    }
  });
  return result;
}

ScalarWriter::Values ScalarWriter::write(const Body& body, const Values& parameters) {
  std::map<int, Value> values;
  const auto values_of = [&](const std::vector<int>& list) {
    Values found;
    for (const int value : list) found.push_back(values.at(value));
    return found;
  };
  for (std::size_t k = 0; k < parameters.size(); ++k)
    values.emplace(body.parameters[k], parameters[k]);
  for (const Body::Step& step : body.steps) {
    const Values operands = values_of(step.operands);
    if (step.operation) {
      for (auto value = step.results.begin(); const Value& x : write(*step.operation, operands))
        values.emplace(*value++, x);
      continue;
    }
    Value result = {body.values[step.results[0]]};
    if (step.kind == NodeKind::input || step.kind == NodeKind::reshape ||
        step.kind == NodeKind::copy) {
      result = {result.form, operands[0].elements, operands[0].table};
    } else if (step.kind == NodeKind::scatter) {
      result = scattered(step, operands);
    } else {
      count_of(result.form);
      for_each_place(result.form.shape, [&](const Shape& where) {
        result.elements.push_back(element_of(step, operands, result, where));
      });
    }
    values.emplace(step.results[0], std::move(result));
  }
  return values_of(body.results);
}

ScalarWriter::Values ScalarWriter::copies(const Values& values) {
  Values made;
  for (const Value& x : values) {
    Value& copy = made.emplace_back(Value{x.form});
    for (std::int64_t k = 0; k < count_of(x.form); ++k) copy.elements.push_back(let(element(x, k)));
  }
  return made;
}

void ScalarWriter::assign(const Values& targets, const Values& values) {
  for (auto target = targets.begin(); const Value& x : copies(values)) {
    for (auto name = target++->elements.begin(); const Expression& each : x.elements)
      block_.push_back({.value = each, .variable = static_cast<int>(name++->number)});
  }
}

jit::Block ScalarWriter::block_of(const std::function<void()>& fill) {
  jit::Block outer = std::exchange(block_, {});
  fill();
  return std::exchange(block_, std::move(outer));
}

void ScalarWriter::write_while(const Body& body, const Values& state, const Values& captures) {
  jit::Block steps = block_of([&] { assign(state, write(body, concatenated(state, captures))); });
  block_.push_back(
      {.kind = Statement::Kind::loop, .value = state[0].elements[0], .body = std::move(steps)});
}

ScalarWriter::Values ScalarWriter::write(const Loop& loop, const Values& operands) {
  const auto& [carries, sequences, length, reverse] = loop.shape;
  if (sequences > 0 || loop.body.results.size() > carries) throw Unsuited();
  Values state = copies(part_of(operands, 0, carries));
  const Values captures = part_of(operands, carries);
  if (!length) {
    write_while(loop.body, state, captures);
    return state;
  }
  const Expression left = let(integer(int64, *length));
  jit::Block steps = block_of([&] {
    assign(state, write(loop.body, concatenated(state, captures)));
    block_.push_back({.value = left - 1, .variable = static_cast<int>(left.number)});
  });
  block_.push_back({.kind = Statement::Kind::loop, .value = 0 < left, .body = std::move(steps)});
  return state;
}

ScalarWriter::Values ScalarWriter::write(const Branch& branch, const Values& operands) {
  Values results;
  for (const Form& form : branch.results())
    results.push_back({form, std::vector(count_of(form), Expression{.type = form.type})});
  results = copies(results);
  const auto arm = [&](bool which) {
    return block_of(
        [&] { assign(results, write(branch.arm(which), branch.captures_of(which, operands))); });
  };
  block_.push_back({.kind = Statement::Kind::branch,
                    .value = element(operands[0], 0),
                    .body = arm(true),
                    .otherwise = arm(false)});
  return results;
}

ScalarWriter::Values ScalarWriter::write(const Operation& operation, const Values& operands) {
  if (const auto* const loop = dynamic_cast<const Loop*>(&operation)) return write(*loop, operands);
  if (const auto* const branch = dynamic_cast<const Branch*>(&operation))
    return write(*branch, operands);
  if (const auto* const call = dynamic_cast<const RuledCall*>(&operation))
    return write(call->body, operands);
  throw Unsuited();
}

jit::Routine ScalarWriter::finish(const std::string& name) && {
  jit::Routine routine;
  routine.name = name;
  std::array<int, 4> firsts = {};
  for (const Role role : {Role::state, Role::input, Role::output, Role::local}) {
    firsts[static_cast<int>(role)] = static_cast<int>(routine.variables.size());
    for (const DType type : variables_[static_cast<int>(role)]) {
      const jit::Routine::Named named = {fmt::format("v{}", routine.variables.size()), type};
      if (role < Role::output) routine.add_parameter(named);
      if (role == Role::output) routine.add_result(named);
      if (role == Role::local) routine.variables.push_back(named);
    }
  }
  for (const DType type : tables_)
    routine.add_table(
        routine.parameters.emplace_back(fmt::format("table{}", routine.tables.size()), type, 1));
  const auto first_check = std::ssize(routine.checks);
  routine.checks = concatenated(routine.checks, checks_);
  routine.body = std::move(block_);
  rewrite(
      routine.body,
      [&](Expression& each) { each.number += each.kind == Kind::checked ? first_check : 0; },
      [&](int variable) { return firsts[variable >> role_shift] + variable % (1 << role_shift); });
  return routine;
}

}  // namespace ingot::dsl

#include "dsl/control/kernel_loop.h"

#include <ingot/creation.h>
#include <ingot/index.h>
#include <ingot/manipulation.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/control/scalars.h"
#include "dsl/lifted/lifted_code.h"
#include "dsl/ops/matrices.h"
#include "jit/target/target.h"
#include "runtime/device/budget.h"

namespace ingot::dsl {
namespace {

using Role = ScalarWriter::Role;
using Values = ScalarWriter::Values;

/// What each array of a kernel may take in parameters: its buffer, an offset and strides.
constexpr int parameters_each = 4;

}  // namespace

std::optional<KernelLoop> KernelLoop::of(const Loop& loop, const std::optional<Batch>& batch) {
  const jit::Target* const target = loop.body.device->plans_for();
  if (target == nullptr) return std::nullopt;
  try {
    KernelLoop kernel(loop, batch);
    const jit::Routine& routine = kernel.routine_;
    const auto numbers = std::ssize(kernel.numbers_);
    const auto arrays = routine.inputs + routine.outputs + std::ssize(routine.tables) - numbers;
    // Nothing counts the steps of a loop inside a routine.
    const bool escapes_limits =
        runtime::Budget::current() != nullptr && jit::weight_of(routine.body).loops;
    if (arrays * parameters_each + numbers > target->most_parameters || escapes_limits)
      return std::nullopt;
    return kernel;
  } catch (const ScalarWriter::Unsuited&) {
    return std::nullopt;
  }
}

bool KernelLoop::is_table(std::size_t operand) const {
  return operand >= loop_.first_capture() && !is_batched(operand) &&
         jit::element_count(loop_.body.values[loop_.body.parameters[operand]].shape) > 1;
}

KernelLoop::KernelLoop(const Loop& loop, std::optional<Batch> batch)
    : loop_(loop), batch_(std::move(batch)) {
  const Body& body = loop.body;
  const std::size_t carries = loop.shape.carries;
  ScalarWriter writer;
  int count = 0;
  const auto new_output = [&](const Form& form) {
    for (int& output : outputs_.emplace_back(ScalarWriter::count_of(form))) output = count++;
    return writer.variables(Role::output, form);
  };
  Values parameters;
  Values state;
  for (std::size_t k = 0; k < body.parameters.size(); ++k) {
    const Form& form = body.values[body.parameters[k]];
    parameters.push_back(is_table(k)
                             ? writer.table(form)
                             : writer.variables(k < carries ? Role::state : Role::input, form));
    if (k < carries) state.push_back(new_output(form));
  }
  if (!loop.shape.length) {
    writer.assign(state, part_of(parameters, 0, carries));
    writer.write_while(body, state, part_of(parameters, carries));
  } else {
    const Values results = writer.write(body, parameters);
    writer.assign(state, part_of(results, 0, carries));
    // A sweep stores only its state, so an item that is not carried anyway joins that.
    for (std::size_t k = carries; k < results.size(); ++k) {
      const auto same = std::ranges::find(body.results, body.results[k]) - body.results.begin();
      if (same < std::ssize(outputs_)) {
        outputs_.push_back(outputs_[same]);
        continue;
      }
      writer.variables(Role::state, results[k].form);
      writer.assign({new_output(results[k].form)}, {results[k]});
    }
  }
  numbers_ = writer.numbers();
  routine_ = std::move(writer).finish(loop.shape.length ? "scan" : "while_loop");
}

Arrays KernelLoop::columns_of(const Array& x, std::size_t operand) const {
  const bool is_sequence = operand >= loop_.shape.carries && operand < loop_.first_capture();
  Array table = reshape(x, {is_batched(operand) ? x.shape()[0] : 1,
                            is_sequence ? loop_.shape.length.value_or(1) : 1, -1});
  if (is_sequence && loop_.shape.reverse) table = flip(table, {1});
  table = permute_dims(table, {2, 1, 0});
  Arrays columns;
  for (std::int64_t k = 0; k < table.shape()[0]; ++k)
    columns.push_back(batch_ ? table(k) : table(k, Slice{}, 0));
  return columns;
}

Arrays KernelLoop::run(const Arrays& operands) const {
  runtime::Device& device = *loop_.body.device;
  const std::size_t carries = loop_.shape.carries;
  const detail::LiftedCode& code = detail::LiftedCode::hold(routine_);
  const auto held = runtime::Ref<const jit::Routine>::adopt(&code.routine);
  // A sweep stores all its outputs from one loop, where a call might run for each. So a loop with
  // no count is a sweep too, whose second step finds that it has ended.
  const Shape members = batch_ ? Shape{batch_->size} : Shape{};
  const Shape steps = joined(loop_.shape.length.value_or(2), members);

  detail::LiftedCode::Arguments arguments = {{}, {}, device};
  Arrays& inputs = arguments.inputs;
  for (std::size_t k = 0; k < carries; ++k)
    inputs = concatenated(inputs, columns_of(operands[k], k));
  while (std::ssize(inputs) < routine_.outputs)
    inputs.push_back(zeros({}, routine_.variables[inputs.size()].type, device.handle()));
  for (Array& x : inputs) x = broadcast_to(x, joined(1, members));
  for (std::size_t k = carries; k < operands.size(); ++k) {
    if (is_table(k)) {
      arguments.tables.push_back(ravel(operands[k]));
    } else {
      inputs = concatenated(inputs, columns_of(operands[k], k));
    }
  }
  for (const auto& [type, bits] : numbers_)
    inputs.push_back(wrap(Node::number(device, type, bits)));

  const Arrays last = code.sweep(arguments, steps, 0, true);
  const Arrays each = outputs_.size() > carries ? code.sweep(arguments, steps, 0, false) : Arrays();
  std::vector<Arrays> columns;
  Arrays all;
  for (const std::vector<int>& own : outputs_) {
    const Arrays& source = columns.size() < carries ? last : each;
    columns.emplace_back();
    for (const int output : own) columns.back().push_back(all.emplace_back(source[output]));
  }
  if (is_eager(device)) eval(all);

  Arrays results;
  for (const Form& form : loop_.results()) {
    const Arrays& own = columns[results.size()];
    Array table = own.size() == 1 ? own[0] : moveaxis(stack(own), 0, -1);
    if (loop_.shape.reverse) table = flip(table, {0});
    if (batch_) table = moveaxis(table, 0, 1);
    const Shape shape = joined(members, form.shape);
    results.push_back(table.shape() == shape ? table : reshape(table, shape));
  }
  return results;
}

}  // namespace ingot::dsl

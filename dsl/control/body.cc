#include "dsl/control/body.h"

#include <ingot/creation.h>

#include <algorithm>

#include "dsl/core/node.h"
#include "dsl/core/origin.h"
#include "dsl/core/promotion.h"
#include "dsl/ops/matrices.h"
#include "jit/support/fail.h"
#include "jit/support/shape.h"
#include "jit/support/types.h"

namespace ingot::dsl {

using jit::NodeKind;

Array node_like(const Body& body, const Body::Step& step, const Arrays& operands,
                const Shape& shape, const jit::Attributes& attributes) {
  const DType type = body.values[step.results[0]].type;
  if (step.kind == NodeKind::input) return detached(operands[0]);
  if (step.kind == NodeKind::scalar)
    return wrap(
        Node::number(*body.device, type, std::get<jit::ScalarAttributes>(attributes).value));
  if (step.kind == NodeKind::view || step.kind == NodeKind::reshape)
    return wrap(make_node(step.kind, node_of(operands[0]), shape, attributes));
  std::vector<Node*> nodes;
  for (const Array& x : operands) nodes.push_back(&node_of(x));
  return wrap(make_node(*body.device, {step.kind, step.op, type, shape, nodes, attributes}));
}

Arrays repeat_step(const Body& body, const Body::Step& step, const Arrays& operands) {
  if (step.operation) return perform(step.operation, operands);
  return {node_like(body, step, operands, body.values[step.results[0]].shape, step.attributes)};
}

Arrays interpret(const Body& body, std::span<const Array> operands,
                 const std::function<Arrays(const Body::Step&, const Arrays&)>& run) {
  std::vector<int> uses(body.values.size());
  for (const int value : body.results) ++uses[value];
  for (const Body::Step& step : body.steps) {
    for (const int value : step.operands) ++uses[value];
  }
  Arrays values(body.values.size());
  const auto take = [&](const std::vector<int>& list) {
    Arrays taken;
    for (const int value : list)
      taken.push_back(--uses[value] == 0 ? std::move(values[value]) : Array(values[value]));
    return taken;
  };
  for (std::size_t k = 0; k < operands.size(); ++k) values[body.parameters[k]] = operands[k];
  for (const Body::Step& step : body.steps) {
    std::optional<PlaceScope> scope;
    if (!step.place.empty())
      scope.emplace(PlaceScope::Teller::recording, [&] { return step.place; });
    for (auto value = step.results.begin(); Array& x : run(step, take(step.operands)))
      values[*value++] = std::move(x);
  }
  return take(body.results);
}

Arrays replay(const Body& body, std::span<const Array> operands) {
  return interpret(body, operands, std::bind_front(repeat_step, std::cref(body)));
}

detail::ArrayFunction function_of(const Body& body) {
  return std::bind_front(replay, std::cref(body));
}

bool may_fail(const Body& body) {
  return std::ranges::any_of(body.steps, [](const Body::Step& step) {
    const auto* const call = std::get_if<jit::LibraryAttributes>(&step.attributes);
    const jit::Routine* const routine = step.routine.get();
    return step.operation || step.kind == NodeKind::check ||
           (call != nullptr && may_refuse(call->procedure)) ||
           (routine != nullptr && (!routine->checks.empty() || routine->weight.loops));
  });
}

double work_of(const Body& body) {
  const auto size_of = [&](int value) {
    return static_cast<double>(jit::element_count(body.values[value].shape));
  };
  double work = 0;
  for (const Body::Step& step : body.steps) {
    if (step.operands.empty() || step.kind == NodeKind::view || step.kind == NodeKind::reshape)
      continue;
    const Shape& first = body.values[step.operands[0]].shape;
    work += step.kind == NodeKind::library
                ? size_of(step.results[0]) * static_cast<double>(first[-1])
            : step.kind == NodeKind::reduce || step.kind == NodeKind::segment
                ? size_of(step.operands[0])
                : size_of(step.results[0]);
  }
  return work;
}

bool fit_result(Body& body, std::size_t result, const Form& form) {
  const int value = body.results[result];
  const Form own = body.values[value];
  if (own == form) return true;
  const auto number = std::ranges::find_if(body.steps, [&](const Body::Step& step) {
    return step.kind == NodeKind::scalar && step.results[0] == value;
  });
  if (number == body.steps.end() || !form.shape.empty() || jit::is_complex(form.type) ||
      jit::kind_of(own.type) > jit::kind_of(form.type))
    return false;
  if (jit::is_integer(own.type) && jit::is_integer(form.type)) {
    const std::uint64_t bits = std::get<jit::ScalarAttributes>(number->attributes).value;
    check_fits("a result", own.type == int64 ? Scalar(static_cast<std::int64_t>(bits)) : bits,
               form.type);
  }
  body.results[result] = static_cast<int>(body.values.size());
  body.values.push_back(form);
  body.steps.push_back({{value}, {body.results[result]}, NodeKind::map, jit::Op::astype});
  return true;
}

std::string describe(const Form& form) {
  return fmt::format("{} of shape {}", ingot::to_string(form.type), ingot::to_string(form.shape));
}

std::vector<Form> forms_of(std::span<const Array> arrays) {
  std::vector<Form> forms;
  for (const Array& x : arrays) forms.push_back(Form::of(x));
  return forms;
}

std::vector<Form> item_forms(std::span<const Array> arrays) {
  std::vector<Form> forms;
  for (const Array& x : arrays) forms.push_back({x.dtype(), node_of(x).shape().subspan(1)});
  return forms;
}

std::vector<Form> stacked(std::vector<Form> forms, std::int64_t extent) {
  for (Form& form : forms) form.shape = joined(extent, form.shape);
  return forms;
}

Arrays zeros_of(const std::vector<Form>& forms, runtime::Device& device) {
  Arrays arrays;
  for (const auto& [type, shape] : forms) arrays.push_back(zeros(shape, type, device.handle()));
  return arrays;
}

runtime::Device& device_of(std::initializer_list<std::span<const Array>> lists) {
  for (const std::span<const Array> list : lists) {
    if (!list.empty()) return node_of(list[0]).device();
  }
  return device_or_default({});
}

bool is_eager(runtime::Device& device) {
  return runtime::Trace::current() == nullptr && device.has_values();
}

}  // namespace ingot::dsl

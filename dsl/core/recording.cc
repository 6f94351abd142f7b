#include "dsl/core/recording.h"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "dsl/core/checker.h"
#include "dsl/core/node.h"
#include "dsl/core/origin.h"
#include "jit/support/fail.h"
#include "jit/support/shape.h"
#include "runtime/support/graph_lock.h"

namespace ingot::dsl {

using jit::NodeKind;

std::vector<Form> Body::result_forms() const {
  std::vector<Form> forms;
  forms.reserve(results.size());
  for (const int value : results) forms.push_back(values[value]);
  return forms;
}

Flags Body::used_values() const {
  Flags used(values.size());
  for (const int value : results) used[value] = true;
  for (const Step& step : std::views::reverse(steps)) {
    if (std::ranges::none_of(step.results, [&](int value) -> bool { return used[value]; }))
      continue;
    for (const int value : step.results) used[value] = true;
    for (const int value : step.operands) used[value] = true;
  }
  return used;
}

Recording::Recording(std::string_view caller, runtime::Device& device,
                     const RecordingOptions& options)
    : outer_(std::exchange(innermost_, this)),
      caller_(caller),
      takes_all_(options.takes_all),
      takes_checks_(options.takes_checks),
      body_{&device} {
  History::count_recording(1);
}

Recording::~Recording() {
  History::count_recording(-1);
  innermost_ = outer_;
}

Recording* Recording::taker_of(std::span<Node* const> operands, bool may_fail) {
  Recording* each = innermost_;
  const auto knows = [&](const Node* node) {
    const auto found = each->values_.find(node);
    return found != each->values_.end() && each->depends_[found->second];
  };
  while (each != nullptr && !each->takes_all_ && !(may_fail && each->takes_checks_) &&
         std::ranges::none_of(operands, knows))
    each = each->outer_;
  return each;
}

bool Recording::has(Node& node) { return taker_of(std::array{&node}) != nullptr; }

int Recording::define(Node& node, bool depends) {
  nodes_.emplace_back(node);
  depends_.push_back(depends);
  body_.values.push_back({node.type(), node.shape()});
  return values_[&node] = static_cast<int>(nodes_.size()) - 1;
}

// Numbers, ramps and broadcasts are made again inside, since capturing them would store them.
int Recording::value_of(Node& node) {
  if (const auto found = values_.find(&node); found != values_.end()) return found->second;
  if (&node.device() != body_.device) {
    fail<DeviceError>("{}: the arrays are on {} and {}; move one with .to(device)", caller_,
                      body_.device->name(), node.device().name());
  }
  std::unique_lock lock(runtime::graph_lock());
  const bool is_pending = node.placement() == nullptr;
  const bool is_source = is_pending && node.operands().empty();
  const bool spreads =
      is_pending && node.kind() == NodeKind::view && node.size() > node.operands()[0]->size();
  const NodeRef source = spreads ? NodeRef(*node.operands()[0]) : NodeRef();
  lock.unlock();
  if (!is_source && !spreads) return body_.parameters.emplace_back(define(node, false));
  Node* const operands[] = {source.get()};
  return add(node,
             {.kind = node.kind(),
              .type = node.type(),
              .operands = std::span(operands).first(spreads),
              .attributes = node.attributes()},
             false);
}

int Recording::add(Node& node, const runtime::NodeDescription& description, bool depends) {
  Body::Step step = {{}, {}, description.kind, description.op, description.attributes};
  for (Node* operand : description.operands) step.operands.push_back(value_of(*operand));
  if (const auto* calls = std::get_if<jit::RoutineAttributes>(&step.attributes))
    step.routine = runtime::Ref(*calls->routine);
  if (Checker::is_on()) step.place = current_origin().place;
  step.results = {define(node, depends)};
  return body_.steps.emplace_back(std::move(step)).results[0];
}

Array Recording::placeholder(const Form& form) {
  const NodeRef node = runtime::Trace::current()->placeholder(
      *body_.device, form.type, form.shape, jit::row_major_strides(form.shape),
      fmt::format("what {} gives to its function", caller_));
  define(*node, true);
  return wrap(node);
}

void Recording::note(Node& node, const runtime::NodeDescription& description) {
  if (description.operands.empty()) return;
  const auto* const call = std::get_if<jit::LibraryAttributes>(&description.attributes);
  const auto* const lifted = std::get_if<jit::RoutineAttributes>(&description.attributes);
  const bool may_fail = description.kind == NodeKind::check ||
                        (call != nullptr && may_refuse(call->procedure)) ||
                        (lifted != nullptr && !lifted->routine->checks.empty());
  if (Recording* const taker = taker_of(description.operands, may_fail))
    taker->add(node, description, true);
}

std::optional<Arrays> Recording::note(const std::shared_ptr<const Operation>& operation,
                                      const Arrays& operands) {
  std::vector<Node*> nodes;
  for (const Array& x : operands) nodes.push_back(&node_of(x));
  Recording* const taker = taker_of(nodes, true);
  if (taker == nullptr) return std::nullopt;
  Body::Step step = {.operands = {}, .results = {}, .operation = operation};
  for (Node* node : nodes) step.operands.push_back(taker->value_of(*node));
  Arrays results;
  for (const Form& form : operation->results())
    step.results.push_back(
        taker->value_of(node_of(results.emplace_back(taker->placeholder(form)))));
  taker->body_.steps.push_back(std::move(step));
  return results;
}

Closure Recording::finish(const Arrays& results, std::size_t arguments) {
  for (const Array& x : results) body_.results.push_back(value_of(node_of(x)));
  const Flags used = body_.used_values();
  std::erase_if(body_.steps, [&](const Body::Step& step) {
    return step.results.empty() || !used[step.results[0]];
  });
  std::vector<int>& parameters = body_.parameters;
  const auto captured = parameters.begin() + static_cast<std::ptrdiff_t>(arguments);
  parameters.erase(
      std::remove_if(captured, parameters.end(), [&](int value) { return !used[value]; }),
      parameters.end());
  Arrays captures;
  for (const int value : std::span(parameters).subspan(arguments))
    captures.push_back(wrap(nodes_[value]));
  return {std::move(body_), std::move(captures)};
}

Closure record(std::string_view caller, runtime::Device& device, const detail::ArrayFunction& f,
               const std::vector<Form>& arguments, const RecordingOptions& options) {
  Closure closure;
  {
    const DeviceScope scope(device.handle());
    std::optional<runtime::Trace> trace;
    if (runtime::Trace::current() == nullptr) trace.emplace(device, runtime::Trace::Purpose::body);
    Recording recording(caller, device, options);
    Arrays placeholders;
    for (const Form& form : arguments) {
      const std::size_t k = placeholders.size();
      Node& node = node_of(placeholders.emplace_back(recording.placeholder(form)));
      recording.body_.parameters.push_back(recording.value_of(node));
      if (k < options.are_numbers.size() && options.are_numbers[k])
        runtime::Trace::current()->make_weak(node);
    }
    closure = recording.finish(f(placeholders), arguments.size());
  }
  for (Array& x : closure.captures) x = as_value(x);
  return closure;
}

}  // namespace ingot::dsl

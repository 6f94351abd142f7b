#include "dsl/control/custom.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/control/derivatives.h"
#include "dsl/core/node.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot {
namespace dsl {
namespace {

std::string_view name_of(const detail::DerivativeRule& rule) {
  return !rule.apply ? "checkpoint" : rule.is_reverse ? "custom_vjp" : "custom_jvp";
}

}  // namespace

Arrays RuledCall::batched(const Arrays& operands, const Batch& batch) const {
  if (rule_.apply) return Memberwise::batched(operands, batch);
  return detail::call_with_rule(
      [&](std::span<const Array> all) { return replay_all_batched(body, all, batch); }, operands,
      {});
}

void RuledCall::refuse_captures(const Flags& changing) const {
  if (std::ranges::count(part_of(changing, arguments_), true) == 0) return;
  fail<ArgumentError>(
      "{}: the function captures an array that is being differentiated, which its rule cannot "
      "cover; make that an argument",
      name_of(rule_));
}

Arrays RuledCall::apply_rule(const Arrays& operands, const Maybes& changes) const {
  const Arrays arguments = part_of(operands, 0, arguments_);
  Arrays given = zeros_of(rule_.is_reverse ? results() : forms_of(arguments), *body.device);
  for (std::size_t k = 0; k < given.size(); ++k) given[k] = changes[k].value_or(given[k]);
  const Arrays found = rule_.apply(arguments, given);
  Arrays wanted = zeros_of(rule_.is_reverse ? forms_of(arguments) : results(), *body.device);
  if (found.size() != wanted.size())
    fail<ArgumentError>("{}: the rule gives {} arrays, not {}", name_of(rule_), found.size(),
                        wanted.size());
  for (std::size_t k = 0; k < wanted.size(); ++k) {
    if (!is_inexact(wanted[k])) continue;
    if (found[k].shape() != wanted[k].shape() && found[k].ndim() > 0) {
      fail<ShapeError>("{}: array {} of the rule has shape {}, not {}", name_of(rule_), k,
                       ingot::to_string(found[k].shape()), ingot::to_string(wanted[k].shape()));
    }
    wanted[k] = broadcast_to(astype(found[k], wanted[k].dtype()), wanted[k].shape());
  }
  return wanted;
}

Arrays RuledCall::transpose_rule(const Arrays& operands, const Maybes& changes,
                                 const Flags& wanted) const {
  const auto rule = [&](std::span<const Array> given) {
    return apply_rule(operands, {given.begin(), given.end()});
  };
  const std::vector<Form> forms =
      rule_.is_reverse ? results() : forms_of(std::span(operands).first(arguments_));
  return cotangents_of(rule, zeros_of(forms, *body.device), changes, wanted);
}

Arrays RuledCall::push_forward(const Arrays& operands, const Maybes& tangents) const {
  if (!rule_.apply)
    return part_of(values_and_tangents(function_of(body), operands, tangents), body.results.size());
  refuse_captures(presence_of(tangents));
  if (!rule_.is_reverse) return apply_rule(operands, tangents);
  Arrays changes = zeros_of(results(), *body.device);
  Flags inexact;
  for (const Array& x : changes) inexact.push_back(is_inexact(x));
  const Maybes found =
      spread_over(inexact, transpose_rule(operands, part_of(tangents, 0, arguments_), inexact));
  for (std::size_t k = 0; k < changes.size(); ++k) changes[k] = found[k].value_or(changes[k]);
  return changes;
}

Arrays RuledCall::pull_back(const Arrays& operands, const Arrays& /*results*/,
                            const Maybes& cotangents, const Flags& wanted) const {
  if (!rule_.apply) {
    // New nodes, so that the compiler does not merge the second run with the first.
    Arrays apart = operands;
    for (Array& x : apart) x = wrap(make_node(jit::NodeKind::map, node_of(x), node_of(x).shape()));
    return cotangents_of(function_of(body), apart, cotangents, wanted);
  }
  refuse_captures(wanted);
  const Flags own = part_of(wanted, 0, arguments_);
  return rule_.is_reverse ? chosen(own, apply_rule(operands, cotangents))
                          : transpose_rule(operands, cotangents, own);
}

}  // namespace dsl

std::vector<Array> detail::call_with_rule(const ArrayFunction& f,
                                          const std::vector<Array>& arguments,
                                          DerivativeRule rule) {
  // With no derivative in sight, it is an ordinary call.
  if (!dsl::History::is_any_open()) return f(arguments);
  auto [body, captures] = dsl::record(dsl::name_of(rule), dsl::device_of({arguments}), f,
                                      dsl::forms_of(arguments), {.takes_all = !rule.apply});
  if (body.results.empty()) return {};
  return dsl::perform(
      std::make_shared<dsl::RuledCall>(std::move(body), arguments.size(), std::move(rule)),
      dsl::concatenated(arguments, captures));
}

}  // namespace ingot

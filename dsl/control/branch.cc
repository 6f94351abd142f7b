#include "dsl/control/branch.h"

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/reductions.h>

#include "dsl/control/derivatives.h"
#include "dsl/control/loop.h"
#include "dsl/core/checker.h"
#include "dsl/core/node.h"
#include "jit/support/fail.h"

namespace ingot::dsl {
namespace {

/// Whether running an arm in vain costs less than a launch would, or than passing its results on.
bool is_cheap(const Body& arm) {
  double elements = 1024;
  for (const Form& form : arm.result_forms())
    elements += static_cast<double>(jit::element_count(form.shape));
  return !may_fail(arm) && work_of(arm) <= 4 * elements;
}

}  // namespace

Arrays run_branch(const Array& predicate, const std::function<Arrays(bool)>& arm) {
  const auto recorded = [&](bool which) {
    return record("cond", node_of(predicate).device(),
                  [&](std::span<const Array>) { return arm(which); }, {}, {.takes_all = true});
  };
  Closure if_true = recorded(true);
  Closure if_false = recorded(false);
  const std::vector<Form> first = if_true.body.result_forms();
  const std::vector<Form> second = if_false.body.result_forms();
  if (first.size() != second.size())
    fail<ArgumentError>("cond: one function gives {} arrays, and the other {}", first.size(),
                        second.size());
  for (std::size_t k = 0; k < first.size(); ++k) {
    if (fit_result(if_false.body, k, first[k]) || fit_result(if_true.body, k, second[k])) continue;
    fail<TypeError>(
        "cond: result {} is {} if the predicate holds, but otherwise {}; the two must agree", k,
        describe(first[k]), describe(second[k]));
  }
  if (first.empty()) return {};
  return perform(std::make_shared<Branch>(std::move(if_true.body), std::move(if_false.body)),
                 concatenated(Arrays{predicate}, if_true.captures, if_false.captures));
}

detail::ArrayFunction Branch::function_of(bool which) const {
  return [this, which](std::span<const Array> all) {
    return replay(arm(which), captures_of(which, all));
  };
}

// In a plan, each arm is a loop that takes one step or none.
Arrays Branch::lower(const Arrays& operands) const {
  const Array& predicate = operands[0];
  runtime::Device& device = *if_true_.device;
  const bool is_checked = Checker::can_check(device);
  if (!is_checked && is_cheap(if_true_) && is_cheap(if_false_)) {
    Arrays values = function_of(true)(operands);
    const Arrays others = function_of(false)(operands);
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] = select(predicate, values[k], others[k]);
    return values;
  }
  if (is_checked || is_eager(device)) return function_of(predicate.item<bool>())(operands);
  Arrays values = zeros_of(results(), device);
  for (const bool which : {true, false}) {
    const auto step = [&](std::span<const Array>) {
      return concatenated(Arrays{zeros_like(predicate)}, function_of(which)(operands));
    };
    const Arrays carries = concatenated(Arrays{which ? predicate : logical_not(predicate)}, values);
    values = part_of(
        run_loop("cond", record("cond", device, step, forms_of(carries), {.takes_all = true}),
                 {.carries = carries.size()}, carries),
        1);
  }
  return values;
}

// Where the members differ, both arms run for all of them.
Arrays Branch::batched(const Arrays& operands, const Batch& batch) const {
  const auto run = [&](bool which, const Arrays& all) {
    return replay_all_batched(arm(which), captures_of(which, all),
                              {captures_of(which, batch.is_batched), batch.size});
  };
  const Array& predicate = operands[0];
  if (!batch.is_batched[0])
    return run_branch(predicate, [&](bool which) { return run(which, operands); });
  const auto safely = [&](bool which) {
    if (!may_fail(arm(which))) return run(which, operands);
    const Array takes_it = which ? predicate : logical_not(predicate);
    return run_branch(any(takes_it), [&](bool is_taken) {
      return is_taken ? run(which, only_active(takes_it, operands, batch.is_batched))
                      : zeros_of(stacked(results(), batch.size), *if_true_.device);
    });
  };
  Arrays values = safely(true);
  const Arrays others = safely(false);
  for (std::size_t k = 0; k < values.size(); ++k)
    values[k] = select_members(predicate, values[k], others[k]);
  return values;
}

Arrays Branch::push_forward(const Arrays& operands, const Maybes& tangents) const {
  return run_branch(operands[0], [&](bool which) {
    return part_of(values_and_tangents(function_of(which), operands, tangents),
                   if_true_.results.size());
  });
}

Arrays Branch::pull_back(const Arrays& operands, const Arrays& /*results*/,
                         const Maybes& cotangents, const Flags& wanted) const {
  return run_branch(operands[0], [&](bool which) {
    return cotangents_of(function_of(which), operands, cotangents, wanted);
  });
}

}  // namespace ingot::dsl

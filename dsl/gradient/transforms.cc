// The public transforms, and the passes over a whole history.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/gradients.h>

#include <algorithm>
#include <map>
#include <memory>

#include "dsl/core/node.h"
#include "dsl/gradient/rules.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot {
namespace dsl {
namespace {

/// The steps that the results depend on. An empty array has nothing to change.
std::vector<bool> needed_steps(const History& history, const Arrays& results) {
  std::vector<bool> needed(history.steps().size());
  for (const Array& result : results) {
    if (const int source = history.source_of(result); source >= 0 && is_inexact(result))
      needed[source] = true;
  }
  for (std::size_t k = needed.size(); k-- > 0;) {
    const Step& step = history.steps()[k];
    if (step.result.size() == 0) needed[k] = false;
    if (!needed[k]) continue;
    if (!is_inexact(step.result))
      fail<TypeError>(
          "bitcast has no derivative rule; use stop_gradient to treat its operand as a constant");
    for (const int source : step.sources) {
      if (source >= 0) needed[source] = true;
    }
  }
  return needed;
}

Maybes values_of(const Changes& changes) {
  Maybes values;
  for (const MaybeChange& each : changes)
    values.push_back(each ? std::optional(each->value) : std::nullopt);
  return values;
}

Arrays follow_through(std::string_view caller, History& history, const detail::ArrayFunction& f,
                      Arrays arguments) {
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (!is_inexact(arguments[k])) {
      fail<TypeError>(
          "{}: argument {} is {}, which has no derivative; capture it, or convert it with astype",
          caller, k, to_string(arguments[k].dtype()));
    }
    arguments[k] = history.follow(arguments[k]);
  }
  Arrays values = f(arguments);
  history.close();
  return values;
}

Changes checked_changes(std::string_view caller, std::string_view what, const Arrays& given,
                        const Arrays& models) {
  if (given.size() != models.size())
    fail<ArgumentError>("{}: there are {} {}s for {} arrays", caller, given.size(), what,
                        models.size());
  Changes changes;
  for (std::size_t k = 0; k < given.size(); ++k) {
    check_same_device(caller, node_of(models[k]), node_of(given[k]));
    if (given[k].shape() != models[k].shape())
      fail<ShapeError>("{}: {} {} has shape {}, not {}", caller, what, k,
                       to_string(given[k].shape()), to_string(models[k].shape()));
    if (is_inexact(models[k]) && given[k].dtype() != models[k].dtype())
      fail<TypeError>("{}: {} {} is {}, not {}", caller, what, k, to_string(given[k].dtype()),
                      to_string(models[k].dtype()));
    changes.push_back(is_inexact(models[k]) ? Change{as_value(given[k])} : MaybeChange());
  }
  return changes;
}

Arrays as_arrays(const Changes& changes, const Arrays& models) {
  Arrays arrays;
  for (std::size_t k = 0; k < changes.size(); ++k)
    arrays.push_back(changes[k] ? changes[k]->value : zeros_like(models[k]));
  return arrays;
}

VjpResult reverse_mode(std::string_view caller, const detail::ArrayFunction& f,
                       const Arrays& arguments) {
  const auto history = std::make_shared<History>();
  const Arrays values = follow_through(caller, *history, f, arguments);
  return {values, [history, values, arguments](const Arrays& cotangents) {
            return as_arrays(pull_back(*history, values,
                                       checked_changes("vjp", "cotangent", cotangents, values)),
                             arguments);
          }};
}

}  // namespace

Changes push_forward(const History& history, const Changes& tangents, const Arrays& results) {
  const std::vector<bool> needed = needed_steps(history, results);
  Changes all(needed.size());
  std::map<int, Arrays> of_operations;
  auto next = tangents.begin();
  for (std::size_t k = 0; k < all.size(); ++k) {
    const Step& step = history.steps()[k];
    if (step.operands.empty()) all[k] = *next++;
    Changes given;
    for (const int source : step.sources)
      given.push_back(source >= 0 && needed[source] ? all[source] : std::nullopt);
    if (!needed[k] || std::ranges::none_of(given, &MaybeChange::has_value)) continue;
    if (step.operation) {
      of_operations[static_cast<int>(k)] =
          step.operation->push_forward(step.operands, values_of(given));
      all[k] = Change{step.result};
    } else if (step.output >= 0) {
      all[k] = Change{of_operations[step.sources[0]][step.output]};
    } else {
      all[k] = push_forward(step, given);
    }
  }
  Changes wanted;
  for (const Array& result : results)
    wanted.push_back(history.source_of(result) >= 0 ? all[history.source_of(result)]
                                                    : std::nullopt);
  return wanted;
}

Changes pull_back(const History& history, const Arrays& results, const Changes& cotangents) {
  const std::vector<bool> needed = needed_steps(history, results);
  Changes all(needed.size());
  const auto add = [&](int source, const MaybeChange& change) {
    if (source >= 0 && needed[source]) all[source] = plus(all[source], change);
  };
  // A loop that reads one row in each step must not add a whole array for each.
  const auto add_in_place = [&](const Step& step, const Change& own) {
    if (step.kind != jit::NodeKind::view || step.sources[0] < 0) return false;
    MaybeChange& total = all[step.sources[0]];
    MaybeChange sum =
        total ? add_into_view(*total, own, step.as<jit::ViewAttributes>()) : std::nullopt;
    if (!sum) return false;
    total = std::move(sum);
    return true;
  };
  for (std::size_t k = 0; k < results.size(); ++k)
    add(history.source_of(results[k]), cotangents[k]);
  std::map<int, Maybes> of_operations;
  const auto through_operation = [&](const Step& step, const Maybes& given) {
    Flags wanted;
    for (const int source : step.sources) wanted.push_back(source >= 0 && needed[source]);
    const Arrays pulled = step.operation->pull_back(step.operands, step.results, given, wanted);
    for (std::size_t k = 0, next = 0; k < wanted.size(); ++k) {
      if (wanted[k]) add(step.sources[k], Change{pulled[next++]});
    }
  };
  Changes arguments;
  for (std::size_t k = all.size(); k-- > 0;) {
    const Step& step = history.steps()[k];
    const MaybeChange own = std::exchange(all[k], std::nullopt);
    if (step.operands.empty()) {
      arguments.push_back(own);
    } else if (const auto given = of_operations.extract(static_cast<int>(k))) {
      through_operation(step, given.mapped());
    } else if (own && step.output >= 0) {
      Maybes& outputs = of_operations[step.sources[0]];
      outputs.resize(history.steps()[step.sources[0]].results.size());
      outputs[step.output] = own->value;
    } else if (own && !add_in_place(step, *own)) {
      for (auto source = step.sources.begin(); const MaybeChange& change : pull_back(step, *own))
        add(*source++, change);
      if (step.shortcut) add(step.shortcut->source, step.shortcut->pull_back(step, *own));
    }
  }
  std::ranges::reverse(arguments);
  return arguments;
}

}  // namespace dsl

Array stop_gradient(const Array& x) { return dsl::detached(dsl::as_value(x)); }

VjpResult detail::vjp(const ArrayFunction& f, const std::vector<Array>& arguments) {
  return dsl::reverse_mode("vjp", f, arguments);
}

JvpResult detail::jvp(const ArrayFunction& f, const std::vector<Array>& arguments,
                      const std::vector<Array>& tangents) {
  const dsl::Changes given = dsl::checked_changes("jvp", "tangent", tangents, arguments);
  dsl::History history(dsl::History::Mode::forward);
  const std::vector<Array> values = dsl::follow_through("jvp", history, f, arguments);
  return {values, dsl::as_arrays(push_forward(history, given, values), values)};
}

ValueAndGrad<std::vector<Array>> detail::value_and_grad(const ArrayFunction& f,
                                                        const std::vector<Array>& arguments) {
  const auto [values, pullback] = dsl::reverse_mode("grad", f, arguments);
  if (values.size() != 1)
    fail<ArgumentError>("grad: the function gives {} arrays, not one; use vjp", values.size());
  const Array& value = values[0];
  if (value.size() != 1)
    fail<ShapeError>("grad: the function gives shape {}, not one number; sum it, or use vjp",
                     to_string(value.shape()));
  if (!jit::is_float(value.dtype()))
    fail<TypeError>("grad: the function gives {}, not a real floating type",
                    to_string(value.dtype()));
  return {value, pullback({ones_like(value)})};
}

}  // namespace ingot

#include "dsl/control/loop.h"

#include <ingot/reductions.h>
#include <ingot/views.h>

#include <ingot/index.h>
#include <ingot/manipulation.h>
#include <ingot/stacking.h>
#include <algorithm>

#include "dsl/control/kernel_loop.h"
#include "dsl/control/plan_loop.h"
#include "dsl/core/checker.h"
#include "dsl/core/node.h"
#include "jit/support/fail.h"
#include "jit/support/interruption.h"

namespace ingot::dsl {

Arrays run_loop(std::string_view caller, Closure closure, LoopShape shape, const Arrays& operands) {
  Body& body = closure.body;
  const std::size_t hidden = shape.length ? 0 : 1;
  if (body.results.size() < shape.carries)
    fail<ArgumentError>("{}: the function is given {} arrays to carry, but gives back {}", caller,
                        shape.carries - hidden, body.results.size() - hidden);
  for (std::size_t k = 0; k < shape.carries; ++k) {
    if (const Form form = Form::of(operands[k]); !fit_result(body, k, form)) {
      fail<TypeError>(
          "{}: a carried array starts as {}, but a step makes it {}; it must keep its type and "
          "shape, so convert one with astype",
          caller, describe(form), describe(body.values[body.results[k]]));
    }
  }
  for (const Array& x : operands) check_same_device(caller, node_of(operands[0]), node_of(x));
  // A value that is only passed on might as well be captured.
  Arrays given = concatenated(operands, closure.captures);
  Maybes unchanged(shape.carries);
  for (auto k = static_cast<std::ptrdiff_t>(shape.carries);
       k-- > static_cast<std::ptrdiff_t>(hidden);) {
    if (body.results[k] != body.parameters[k] && shape.length != 0) continue;
    unchanged[k] = given[k];
    std::rotate(given.begin() + k, given.begin() + k + 1, given.end());
    std::rotate(body.parameters.begin() + k, body.parameters.begin() + k + 1,
                body.parameters.end());
    body.results.erase(body.results.begin() + k);
    --shape.carries;
  }
  const auto loop = std::make_shared<Loop>(std::move(body), shape);
  Arrays results = shape.length == 0 || loop->body.results.empty()
                       ? zeros_of(loop->results(), *loop->body.device)
                       : perform(loop, given);
  for (auto place = results.begin(); const std::optional<Array>& x : unchanged)
    place = (x ? results.insert(place, as_value(*x)) : place) + 1;
  return results;
}

Arrays run_loop(const detail::ArrayFunction& step, LoopShape shape, const Arrays& carries,
                const Arrays& sequences) {
  shape.carries = carries.size();
  shape.sequences = sequences.size();
  const std::vector<Form> forms = concatenated(forms_of(carries), item_forms(sequences));
  return run_loop("a loop", record("a loop", device_of({carries, sequences}), step, forms), shape,
                  concatenated(carries, sequences));
}

std::vector<Form> Loop::results() const {
  const std::vector<Form> forms = body.result_forms();
  return concatenated(part_of(forms, 0, shape.carries),
                      stacked(part_of(forms, shape.carries), shape.length.value_or(0)));
}

Arrays Loop::step_by_step(const Arrays& operands) const {
  Arrays given = operands;
  std::vector<Arrays> items(body.results.size() - shape.carries);
  for (std::int64_t count = 0; shape.length ? count < *shape.length : given[0].item<bool>();
       ++count) {
    jit::allow_interruption();
    for (std::size_t k = shape.carries; k < first_capture(); ++k)
      given[k] = operands[k](shape.reverse ? -1 - count : count);
    const Arrays next = replay(body, given);
    std::copy_n(next.begin(), shape.carries, given.begin());
    for (std::size_t k = 0; k < items.size(); ++k) items[k].push_back(next[shape.carries + k]);
  }
  given.resize(shape.carries);
  for (const Arrays& each : items)
    given.push_back(shape.reverse ? stack(Arrays(each.rbegin(), each.rend())) : stack(each));
  return given;
}

Arrays Loop::lower(const Arrays& operands) const {
  if (Checker::can_check(*body.device)) return step_by_step(operands);
  const std::optional<KernelLoop> kernel = KernelLoop::of(*this, {});
  return kernel ? kernel->run(operands) : run_in_plan(*this, operands);
}

Arrays Loop::lower_batched(const Arrays& operands, const Batch& batch) const {
  if (Checker::can_check(*body.device)) return in_lockstep(operands, batch);
  const std::optional<KernelLoop> kernel = KernelLoop::of(*this, batch);
  return kernel ? kernel->run(operands) : in_lockstep(operands, batch);
}

Arrays Loop::batched(const Arrays& operands, const Batch& batch) const {
  return KernelLoop::of(*this, batch) ? Memberwise::batched(operands, batch)
                                      : in_lockstep(operands, batch);
}

Flags Loop::spread_through_steps(Flags parameters) const {
  for (Flags before; before != parameters;) {
    const Flags next = dependent_results(body, before = parameters);
    for (std::size_t k = 0; k < shape.carries; ++k) parameters[k] = parameters[k] || next[k];
  }
  return parameters;
}

// Members that have ended keep their values, until the last has.
Arrays Loop::in_lockstep(const Arrays& operands, const Batch& batch) const {
  const DeviceScope scope(body.device->handle());
  Batch inside = {spread_through_steps(batch.is_batched), batch.size};
  const bool diverges = !shape.length && inside.is_batched[0];
  if (diverges) std::fill_n(inside.is_batched.begin(), shape.carries, true);
  Flags are_batched = dependent_results(body, inside.is_batched);
  const auto as_carried = [&](Arrays arrays, Flags are_ready) {
    for (std::size_t k = 0; k < arrays.size(); ++k)
      are_ready[k] = k >= shape.carries || are_ready[k] || !inside.is_batched[k];
    return all_batched(std::move(arrays), {are_ready, batch.size});
  };
  Arrays carries = as_carried(part_of(operands, 0, shape.carries), batch.is_batched);
  Arrays sequences = part_of(operands, shape.carries, shape.sequences);
  for (std::size_t k = 0; k < sequences.size(); ++k) {
    if (batch.is_batched[shape.carries + k]) sequences[k] = moveaxis(sequences[k], 0, 1);
  }

  const auto step = [&](std::span<const Array> given) {
    const Arrays old = part_of(given, diverges);
    Arrays all = concatenated(old, part_of(operands, first_capture()));
    if (diverges && may_fail(body)) all = only_active(old[0], all, inside.is_batched);
    Arrays next = as_carried(replay_batched(body, all, inside), are_batched);
    if (!diverges) return next;
    for (std::size_t k = 0; k < next.size(); ++k) next[k] = select_members(old[0], next[k], old[k]);
    return concatenated(Arrays{any(next[0])}, next);
  };
  if (diverges) carries.insert(carries.begin(), any(carries[0]));
  Arrays results = part_of(run_loop(step, shape, carries, sequences), diverges);
  for (std::size_t k = 0; k < results.size(); ++k) {
    if (k < shape.carries) are_batched[k] = inside.is_batched[k];
    if (k >= shape.carries && are_batched[k]) results[k] = moveaxis(results[k], 1, 0);
  }
  return all_batched(results, {are_batched, batch.size});
}

}  // namespace ingot::dsl

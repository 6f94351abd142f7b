// The derivatives of a loop, which are loops too.
#include <ingot/creation.h>
#include <ingot/elementwise.h>

#include <algorithm>

#include "dsl/control/derivatives.h"
#include "dsl/control/loop.h"
#include "dsl/core/node.h"
#include "dsl/ops/primitives.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::dsl {
namespace {

Flags both(Flags a, const Flags& b) {
  for (std::size_t k = 0; k < a.size(); ++k) a[k] = a[k] && b[k];
  return a;
}

std::size_t count_of(const Flags& flags) { return std::ranges::count(flags, true); }

/// Those that have a flag, with zeros for any that is absent.
Arrays or_zeros(const Flags& flags, const Maybes& list, const Arrays& models) {
  Arrays arrays;
  for (std::size_t k = 0; k < flags.size(); ++k) {
    if (flags[k]) arrays.push_back(list[k].value_or(zeros_like(models[k])));
  }
  return arrays;
}

bool is_zeros(const Node& node) {
  if (node.kind() == jit::NodeKind::view) return is_zeros(*node.operands()[0]);
  return node.is_number() && node.as<jit::ScalarAttributes>().value == 0;
}

/// `total + term`. The cotangent of a few elements is a scatter into zeros, which can go into the
/// total instead, and then costs nothing for the other elements.
Array added(const Array& total, const Array& term) {
  Node& node = node_of(term);
  if (!Recording::has(node) || node.operands().empty()) return total + term;
  Arrays operands;
  for (const auto& operand : node.operands()) operands.push_back(wrap(NodeRef(*operand)));
  if (node.header().op != jit::Op::add) return total + term;
  if (node.kind() == jit::NodeKind::map && operands[0].shape() == operands[1].shape())
    return added(added(total, operands[0]), operands[1]);
  if (node.kind() != jit::NodeKind::scatter || !is_zeros(node_of(operands[0]))) return total + term;
  return scatter(jit::Op::add, total, operands[1], std::span(operands).subspan(2),
                 node.attributes());
}

/// Hands out a list of arrays a stretch at a time.
class Reader {
 public:
  explicit Reader(std::span<const Array> all) : rest_(all) {}

  Arrays take(std::size_t count) {
    return part_of(std::exchange(rest_, rest_.subspan(count)), 0, count);
  }
  Maybes take(const Flags& flags) { return spread_over(flags, take(count_of(flags))); }
  Arrays rest() { return take(rest_.size()); }

 private:
  std::span<const Array> rest_;
};

}  // namespace

Flags Loop::inexact_parameters() const {
  Flags flags;
  for (const int value : body.parameters)
    flags.push_back(jit::kind_of(body.values[value].type) >= jit::Kind::floating);
  return flags;
}

// A zero cotangent would turn an infinite slope into NaN, so a value that has none is left out.
Flags Loop::reached_by(const Maybes& cotangents) const {
  Flags reached = presence_of(cotangents);
  Body some = body;
  for (Flags before; before != reached;) {
    before = reached;
    some.results.clear();
    for (std::size_t k = 0; k < reached.size(); ++k) {
      if (reached[k]) some.results.push_back(body.results[k]);
    }
    const Flags used = some.used_values();
    for (std::size_t k = 0; k < shape.carries; ++k)
      reached[k] = reached[k] || used[body.parameters[k]];
  }
  reached.resize(shape.carries);
  reached.resize(body.parameters.size(), true);
  return reached;
}

// One loop carries the values and their tangents.
Arrays Loop::push_forward(const Arrays& operands, const Maybes& tangents) const {
  const DeviceScope scope(body.device->handle());
  const Flags carried = part_of(
      both(spread_through_steps(presence_of(tangents)), inexact_parameters()), 0, shape.carries);
  const Maybes of_sequences = part_of(tangents, shape.carries, shape.sequences);
  const auto step = [&](std::span<const Array> given) {
    Reader in(given);
    const Arrays values = in.take(shape.carries);
    const Maybes changes = in.take(carried);
    const Arrays items = in.take(shape.sequences);
    const Arrays next = values_and_tangents(
        function_of(body), concatenated(values, items, part_of(operands, first_capture())),
        concatenated(changes, in.take(presence_of(of_sequences)),
                     part_of(tangents, first_capture())));
    const Arrays slopes = part_of(next, body.results.size());
    return concatenated(part_of(next, 0, shape.carries), chosen(carried, slopes),
                        part_of(slopes, shape.carries));
  };
  const Arrays all = run_loop(
      step, shape,
      concatenated(part_of(operands, 0, shape.carries), or_zeros(carried, tangents, operands)),
      concatenated(part_of(operands, shape.carries, shape.sequences), present(of_sequences)));
  Reader out(all);
  const Arrays values = out.take(shape.carries);
  const Arrays changes = or_zeros(Flags(shape.carries, true), out.take(carried), values);
  return concatenated(changes, out.rest());
}

// Only the carried values that a step's derivative reads are kept.
std::shared_ptr<const Operation> Loop::with_residuals() const {
  if (!shape.length || kept_) return shared_from_this();
  std::vector<Form> forms;
  forms.reserve(body.parameters.size());
  for (const int value : body.parameters) forms.push_back(body.values[value]);
  const auto derivative = [&](std::span<const Array> given) {
    Maybes cotangents;
    for (const Array& x : given.subspan(body.parameters.size()))
      cotangents.push_back(is_inexact(x) ? std::optional(x) : std::nullopt);
    return cotangents_of(function_of(body), part_of(given, 0, body.parameters.size()), cotangents,
                         inexact_parameters());
  };
  Flags kept(shape.carries);
  try {
    const Body backward =
        record("scan", *body.device, derivative, concatenated(forms, body.result_forms())).body;
    const Flags used = backward.used_values();
    for (std::size_t k = 0; k < shape.carries; ++k) kept[k] = used[backward.parameters[k]];
  } catch (const Error&) {
    // What has no derivative may lie off the path of the one that is wanted.
    kept.assign(shape.carries, true);
  }
  auto loop = std::make_shared<Loop>(body, shape);
  for (std::size_t k = 0; k < shape.carries; ++k) {
    if (kept[k]) loop->body.results.push_back(body.parameters[k]);
  }
  loop->kept_ = kept;
  return loop;
}

// A second loop goes the other way. Each of its steps does the first loop's step again, from the
// values that were kept, and pulls the cotangents back through it.
Arrays Loop::pull_back(const Arrays& operands, const Arrays& results, const Maybes& cotangents,
                       const Flags& wanted) const {
  if (!shape.length) {
    fail<ArgumentError>(
        "a loop whose count of steps is not known beforehand has no reverse derivative, since its "
        "steps cannot be kept; use scan, or fori_loop with fixed bounds, or jvp, or give it a rule "
        "with custom_vjp");
  }
  if (!kept_ || results.empty()) {
    const std::shared_ptr<const Operation> keeping = with_residuals();
    const Arrays all = perform(keeping, operands);
    Maybes longer = cotangents;
    longer.resize(all.size());
    return keeping->pull_back(operands, all, longer, wanted);
  }
  const DeviceScope scope(body.device->handle());
  const Flags& kept = *kept_;
  const Flags moving =
      both(both(spread_through_steps(wanted), inexact_parameters()), reached_by(cotangents));
  const Flags carried = part_of(moving, 0, shape.carries);
  const Flags captured = part_of(moving, first_capture());
  const Maybes of_items = part_of(cotangents, shape.carries);
  const Arrays captures = part_of(operands, first_capture());

  const auto step = [&](std::span<const Array> given) {
    Reader in(given);
    const Maybes later = in.take(carried);
    Arrays totals = in.take(count_of(captured));
    const Arrays values = or_zeros(Flags(shape.carries, true), in.take(kept), operands);
    const Arrays items = in.take(shape.sequences);
    const Arrays pulled =
        cotangents_of(function_of(body), concatenated(values, items, captures),
                      concatenated(later, in.take(presence_of(of_items))), moving);
    Reader out(pulled);
    const Arrays earlier = out.take(count_of(carried));
    const Arrays of_sequences = out.take(pulled.size() - earlier.size() - totals.size());
    for (Array& total : totals) total = added(total, out.take(1)[0]);
    return concatenated(earlier, totals, of_sequences);
  };
  const Arrays all =
      run_loop(step, {.length = shape.length, .reverse = !shape.reverse},
               concatenated(or_zeros(carried, cotangents, operands),
                            or_zeros(captured, Maybes(captures.size()), captures)),
               concatenated(part_of(results, results.size() - count_of(kept)),
                            part_of(operands, shape.carries, shape.sequences), present(of_items)));
  Reader out(all);
  const Arrays first = or_zeros(part_of(wanted, 0, shape.carries), out.take(carried), operands);
  const Arrays totals = out.take(count_of(captured));
  return concatenated(first, out.rest(), totals);
}

}  // namespace ingot::dsl

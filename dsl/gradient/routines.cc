// Lifted functions. A call multiplies by its partial derivatives, each from a routine of its own. A
// sweep is a call at each step, whose changes then pass along the axis in a linear recurrence.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/gather.h>
#include <ingot/reductions.h>
#include <ingot/views.h>

#include <algorithm>
#include <map>

#include "dsl/gradient/rules.h"
#include "dsl/lifted/lifted_code.h"
#include "dsl/ops/along.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/primitives.h"
#include "jit/routine/differentiate.h"
#include "jit/support/types.h"
#include "runtime/device/device.h"

namespace ingot::dsl {
namespace {

using detail::LiftedCode;

const jit::Routine& routine_of(const Step& step) {
  return *step.as<jit::RoutineAttributes>().routine;
}

jit::Differentiated derivative(const jit::Routine& routine, int operand) {
  struct Known {
    /// Its address is in the key.
    runtime::Ref<const jit::Routine> routine;
    jit::Differentiated rule;
  };
  static auto* const known = new runtime::Cache<std::vector<std::int64_t>, Known>(256);
  const auto make = [&] {
    return std::make_shared<Known>(Known{runtime::Ref(routine), differentiate(routine, operand)});
  };
  return known->get({reinterpret_cast<std::intptr_t>(&routine), operand}, make)->rule;
}

/// A routine at these operands, with results of this shape.
class Call {
 public:
  Call(const jit::Routine& routine, Arrays operands, const Shape& shape)
      : routine_(routine), operands_(std::move(operands)), shape_(shape) {}

  /// Of an output by an input, with the mask of where there is any dependence.
  [[nodiscard]] MaybeChange partial(int output, int input) const {
    const jit::Differentiated rule = derivative(routine_, input);
    const std::ptrdiff_t place = place_of(rule, output);
    if (place < 0) return std::nullopt;
    const Arrays results = run(rule, {});
    return broadcast_change({results[place], results[place + 1]}, shape_);
  }

  [[nodiscard]] MaybeChange tangent(int output, const Changes& tangents) const {
    MaybeChange total;
    for (int k = 0; k < std::ssize(tangents); ++k) {
      if (!tangents[k]) continue;
      if (k >= routine_.inputs) {
        total = plus(total, by_table(output, k, *tangents[k]));
      } else if (const MaybeChange factor = partial(output, k)) {
        total = plus(total, scaled(*tangents[k], factor->value, *factor->mask));
      }
    }
    return total;
  }

 private:
  static std::ptrdiff_t place_of(const jit::Differentiated& rule, int output) {
    const auto found = std::ranges::find(rule.outputs, output);
    return found == rule.outputs.end() ? -1 : 2 * (found - rule.outputs.begin());
  }

  static Change scaled(const Change& tangent, const Array& factor, const Array& live) {
    return times(only(with_type(tangent, factor.dtype()), live), factor);
  }

  [[nodiscard]] Arrays run(const jit::Differentiated& rule,
                           const std::optional<Array>& load) const {
    const auto tables = operands_.begin() + routine_.inputs;
    Arrays inputs(operands_.begin(), tables);
    if (load) inputs.push_back(*load);
    return LiftedCode::of(Function(rule.text))
        .call({inputs, {tables, operands_.end()}, node_of(operands_[0]).device()});
  }

  /// A sum over the loads, along a new first axis. Only a run can tell how many a loop makes.
  [[nodiscard]] MaybeChange by_table(int output, int operand, const Change& tangent) const {
    const jit::Differentiated rule = derivative(routine_, operand);
    const std::ptrdiff_t place = place_of(rule, output);
    if (place < 0) return std::nullopt;
    const Device device = tangent.value.device();
    const int count = routine_.weight.loops
                          ? max(run(rule, asarray(-1, int32, device)).back()).item<int>()
                          : rule.loads;
    if (count == 0) return std::nullopt;
    const Arrays results =
        run(rule, with_trailing_axes(arange(count, int32, device), shape_.size()));
    const Change read = through(tangent, [&](const Array& table) {
      return take(table, results.end()[-2], {.mode = IndexMode::clip});
    });
    return broadcast_change(through(scaled(read, results[place], results[place + 1]),
                                    [](const Array& terms) { return sum(terms, {.axis = 0}); }),
                            shape_);
  }

  const jit::Routine& routine_;
  Arrays operands_;
  Shape shape_;
};

/// `x` moved one place along the axis, after a first layer.
Array delayed(const Array& first, const Array& x, int axis) {
  return join(std::array{broadcast_to(first, shape_with(x, axis, 1)),
                         slice_along(x, axis, 0, x.shape()[axis] - 1)},
              axis);
}

/// By row and column. A factor is in its row's type.
using Factors = std::map<std::pair<int, int>, Array>;

/// `y[i] = factors[i] y[i - 1] + terms[i]`, for a state with these types.
Changes solve_recurrence(const std::vector<DType>& types, const Factors& factors,
                         const Changes& terms, const Shape& shape, int axis) {
  MaybeChange any_term;
  for (const MaybeChange& term : terms) {
    if (term) any_term = plus(any_term, with_type(*term, float32));
  }
  if (!any_term || factors.empty() || shape[axis] == 1) return terms;
  const Device device = any_term->value.device();
  const Array begun =
      any_term->mask ? scan(jit::Op::maximum, *any_term->mask, axis) : ones(shape, bool_, device);
  const Array carries = delayed(zeros({}, bool_, device), begun, axis);

  Arrays inputs;
  Shape layer = shape;
  layer[axis] = 1;
  for (const DType type : types) inputs.push_back(zeros(layer, type, device));
  for (std::size_t k = 0; k < types.size(); ++k)
    inputs.push_back(terms[k] ? terms[k]->value : zeros(shape, types[k], device));
  std::vector<std::pair<int, int>> places;
  for (const auto& [place, factor] : factors) {
    places.push_back(place);
    inputs.push_back(select(carries, astype(factor, types[place.first]), 0));
  }
  Changes states;
  for (const Array& state :
       LiftedCode::of(Function(jit::linear_step(types, places)))
           .sweep({inputs, {}, runtime::Device::of(device)}, shape, axis, false))
    states.emplace_back(Change{state, any_term->mask ? std::optional(begun) : std::nullopt});
  return states;
}

/// A sweep as a call at every step. Its members are the floating ones of the state.
class Sweep {
 public:
  explicit Sweep(const Step& step)
      : step_(step),
        routine_(routine_of(step)),
        axis_(step.as<jit::RoutineAttributes>().axis),
        shape_(shape_with(step.result, axis_, step.as<jit::RoutineAttributes>().steps)),
        call_(routine_, operands_at_each_step(), shape_) {
    for (int k = 0; k < routine_.outputs; ++k) {
      if (k == step.as<jit::RoutineAttributes>().output) own_ = members_.size();
      if (!jit::is_float(step.operands[k].dtype())) continue;
      members_.push_back(k);
      types_.push_back(step.operands[k].dtype());
    }
  }

  [[nodiscard]] MaybeChange push(const Changes& tangents) const {
    const MaybeChange all =
        solve_recurrence(types_, factors(false), fresh_changes(tangents), shape_, axis_)[own_];
    if (!all) return {};
    return through(*all, [&](const Array& x) {
      return slice_along(x, axis_, skipped(), shape_[axis_] - skipped());
    });
  }

  /// The same recurrence with its factors transposed, from the last step to the first.
  [[nodiscard]] Changes pull(const Change& cotangent) const {
    Changes terms(members_.size());
    const auto to_start = [&](const Array& g) {
      return join(
          std::array{reversed(g), zeros(shape_with(g, axis_, skipped()), g.dtype(), g.device())},
          axis_);
    };
    terms[own_] = through(cotangent, to_start, skipped() > 0);
    Changes totals = solve_recurrence(types_, factors(true), terms, shape_, axis_);
    for (MaybeChange& total : totals) {
      if (total) total = through(*total, [&](const Array& x) { return reversed(x); });
    }
    return transposed(
        step_, [&](const Changes& tangents) { return fresh_changes(tangents); }, totals);
  }

 private:
  /// The steps before the first that the node keeps.
  [[nodiscard]] std::int64_t skipped() const { return shape_[axis_] - step_.result.shape()[axis_]; }
  [[nodiscard]] Array reversed(const Array& x) const { return flip(x, {axis_}); }

  [[nodiscard]] Arrays operands_at_each_step() const {
    std::vector<Node*> nodes(step_.operands.size());
    std::ranges::transform(step_.operands, nodes.begin(),
                           [](const Array& x) { return &node_of(x); });
    Arrays operands = step_.operands;
    auto attributes = step_.as<jit::RoutineAttributes>();
    const int own = attributes.output;
    for (int k = 0; k < routine_.outputs; ++k) {
      attributes.output = k;
      const Array states = k == own && skipped() == 0
                               ? step_.result
                               : wrap(make_node(nodes[0]->device(),
                                                {jit::NodeKind::sweep, jit::Op::positive,
                                                 operands[k].dtype(), shape_, nodes, attributes}));
      operands[k] = delayed(operands[k], states, axis_);
    }
    return operands;
  }

  [[nodiscard]] Factors factors(bool backward) const {
    Factors all;
    for (int row = 0; row < std::ssize(members_); ++row) {
      for (int column = 0; column < std::ssize(members_); ++column) {
        const MaybeChange factor = call_.partial(members_[row], members_[column]);
        if (!factor) continue;
        const Array& x = factor->value;
        all[backward ? std::pair(column, row) : std::pair(row, column)] =
            backward ? delayed(zeros({}, x.dtype(), x.device()), reversed(x), axis_) : x;
      }
    }
    return all;
  }

  /// What each step adds to each member: from the inputs, and at the first from the initial state.
  [[nodiscard]] Changes fresh_changes(Changes tangents) const {
    for (int k = 0; k < routine_.outputs; ++k) {
      if (!tangents[k]) continue;
      tangents[k] = through(
          *tangents[k],
          [&](const Array& x) { return delayed(x, zeros(shape_, x.dtype(), x.device()), axis_); },
          true);
    }
    Changes fresh;
    for (const int member : members_) fresh.push_back(call_.tangent(member, tangents));
    return fresh;
  }

  const Step& step_;
  const jit::Routine& routine_;
  int axis_;
  Shape shape_;
  Call call_;
  std::vector<int> members_;
  std::vector<DType> types_;
  /// Which of the members the step's node is.
  std::size_t own_ = 0;
};

}  // namespace

MaybeChange push_through_call(const Step& step, const Changes& tangents) {
  return Call(routine_of(step), step.operands, step.result.shape())
      .tangent(step.as<jit::RoutineAttributes>().output, tangents);
}

MaybeChange push_through_sweep(const Step& step, const Changes& tangents) {
  return Sweep(step).push(tangents);
}

Changes pull_through_sweep(const Step& step, const Change& cotangent) {
  return Sweep(step).pull(cotangent);
}

Change linear_recurrence(const Array& factors, const Change& terms, int axis) {
  return *solve_recurrence({factors.dtype()}, {{{0, 0}, factors}}, {terms}, factors.shape(),
                           axis)[0];
}

}  // namespace ingot::dsl

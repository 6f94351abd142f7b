// `scan` and `reduce` with lifted functions. Both are sweeps: a reduction sweeps blocks side by
// side, and then their results.
#include <ingot/creation.h>
#include <ingot/lifted.h>
#include <ingot/views.h>

#include <algorithm>

#include "dsl/lifted/lifted_code.h"
#include "dsl/ops/along.h"
#include "dsl/ops/primitives.h"
#include "jit/support/fail.h"

namespace ingot {
namespace {

using detail::LiftedCode;
using Arrays = std::vector<Array>;

/// Not a power of two, so that neighbouring blocks fall in different sets of the cache.
constexpr std::int64_t block_length = 240;

template <class Change>
Arrays each_of(Arrays arrays, Change change) {
  for (Array& x : arrays) x = change(x);
  return arrays;
}

/// A function whose first parameters are its results, with its arguments.
class Recurrence {
 public:
  Recurrence(std::string_view caller, const Function& f, std::span<const Operand> initial,
             std::span<const Operand> given)
      : caller_(caller), code_(LiftedCode::of(f)), arguments_(convert(initial, given)) {
    const auto split = arguments_.inputs.begin() + code_.routine.outputs;
    start.assign(arguments_.inputs.begin(), split);
    inputs.assign(split, arguments_.inputs.end());
    shape = code_.shape_of(inputs);
  }

  /// Gives the initial state this shape, and then `full_rank`, which only adds axes of extent 1.
  void fit_start(const Shape& without_axes, const Shape& full_rank) {
    if (Shape both = without_axes;
        !jit::broadcast_into(both, code_.shape_of(start)) || both != without_axes) {
      fail<ShapeError>("{}: an initial state of shape {} does not broadcast to {}", caller_,
                       to_string(code_.shape_of(start)), to_string(without_axes));
    }
    start = each_of(
        start, [&](const Array& x) { return reshape(broadcast_to(x, without_axes), full_rank); });
  }

  [[nodiscard]] Arrays sweep(Arrays state, const Arrays& elements, const Shape& steps, int axis,
                             bool last_only) const {
    state.insert(state.end(), elements.begin(), elements.end());
    return code_.sweep({std::move(state), arguments_.tables, arguments_.device}, steps, axis,
                       last_only);
  }

  [[nodiscard]] const LiftedCode& code() const { return code_; }

  Arrays start;
  Arrays inputs;
  /// What the inputs broadcast to.
  Shape shape;

 private:
  [[nodiscard]] LiftedCode::Arguments convert(std::span<const Operand> initial,
                                              std::span<const Operand> given) const {
    const jit::Routine& routine = code_.routine;
    const auto is_state = [](const auto& result, const auto& parameter) {
      return result.type == parameter.type && parameter.rank == 0;
    };
    if (std::ranges::mismatch(routine.results, routine.parameters, is_state).in1 !=
        routine.results.end()) {
      fail<TypeError>(
          "{}: the first parameters of {} must be the state, of the type that it returns", caller_,
          routine.name);
    }
    if (initial.size() != routine.results.size()) {
      fail<ArgumentError>("{}: the state of {} has {} members, but the initial state has {}",
                          caller_, routine.name, routine.results.size(), initial.size());
    }
    std::vector<Operand> all(initial.begin(), initial.end());
    for (const Operand& input : given) all.push_back(input);
    return code_.convert(all);
  }

  std::string_view caller_;
  const LiftedCode& code_;
  LiftedCode::Arguments arguments_;
};

Arrays slices(const Arrays& arrays, int axis, std::int64_t start, std::int64_t count) {
  return each_of(arrays, [&](const Array& x) { return dsl::slice_along(x, axis, start, count); });
}

/// Combines along an axis that is not empty, starting from its first element.
Arrays combined(const Recurrence& recurrence, const Arrays& elements, int axis) {
  const std::int64_t rest = elements[0].shape()[axis] - 1;
  if (rest == 0) return elements;
  return recurrence.sweep(slices(elements, axis, 0, 1), slices(elements, axis, 1, rest),
                          dsl::shape_with(elements[0], axis, rest), axis, true);
}

/// The result of each block of each row, in order. The last block may be shorter.
Arrays block_results(const Recurrence& recurrence, const Arrays& rows) {
  const Shape shape = rows[0].shape();
  const std::int64_t count = shape[1] / block_length;
  const Arrays blocks = each_of(slices(rows, 1, 0, count * block_length), [&](const Array& x) {
    return reshape(x, {shape[0], count, block_length});
  });
  Arrays results =
      each_of(combined(recurrence, blocks, 2), [](const Array& x) { return squeeze(x, 2); });
  if (shape[1] % block_length == 0) return results;
  const Arrays tail =
      combined(recurrence, slices(rows, 1, count * block_length, shape[1] % block_length), 1);
  for (std::size_t k = 0; k < results.size(); ++k)
    results[k] = dsl::join(std::array{results[k], tail[k]}, 1);
  return results;
}

}  // namespace

Arrays dsl::scan_with(const Function& f, std::span<const Operand> initial,
                      std::span<const Operand> inputs, std::int64_t axis, bool reverse) {
  Recurrence recurrence("scan", f, initial, inputs);
  const Shape& shape = recurrence.shape;
  const int along = jit::checked_axis("scan", axis, shape.size());
  Shape layer = shape;
  layer[along] = 1;
  Shape others;
  for (int k = 0; k < shape.size(); ++k) {
    if (k != along) others.push_back(shape[k]);
  }
  recurrence.fit_start(others, layer);
  const auto in_order = [&](const Array& x) {
    return reverse ? flip(broadcast_to(x, shape), {.axis = along}) : x;
  };
  const auto empty = [&](const Array& x) { return zeros(shape, x.dtype(), x.device()); };
  return recurrence.code().results(
      jit::element_count(shape) == 0
          ? each_of(recurrence.start, empty)
          : each_of(recurrence.sweep(recurrence.start, each_of(recurrence.inputs, in_order), shape,
                                     along, false),
                    in_order));
}

Arrays dsl::reduce_with(const Function& f, std::span<const Operand> initial,
                        std::span<const Operand> inputs, const ReduceOptions& options) {
  Recurrence recurrence("reduce", f, initial, inputs);
  if (!std::ranges::equal(recurrence.start, recurrence.inputs, {}, &Array::dtype, &Array::dtype)) {
    fail<TypeError>(
        "reduce: {} must take two values of the type that it returns; scan takes any function",
        f.name());
  }
  const Shape& shape = recurrence.shape;
  const Shape axes = jit::checked_axes("reduce", options.axis, shape.size());
  Shape order;
  Shape others;
  Shape kept = shape;
  std::int64_t length = 1;
  for (int k = 0; k < shape.size(); ++k) {
    if (std::ranges::count(axes, k) > 0) continue;
    order.push_back(k);
    others.push_back(shape[k]);
  }
  for (int k = 0; k < shape.size(); ++k) {
    if (std::ranges::count(axes, k) == 0) continue;
    order.push_back(k);
    length *= std::exchange(kept[k], 1);
  }
  const std::int64_t count = jit::element_count(others);
  recurrence.fit_start(others, {count, 1});
  Arrays totals = each_of(recurrence.start, as_value);
  if (count > 0 && length > 0) {
    Arrays rows = each_of(recurrence.inputs, [&](const Array& x) {
      return reshape(permute_dims(broadcast_to(x, shape), order), {count, length});
    });
    while (rows[0].shape()[1] > 2 * block_length) rows = block_results(recurrence, rows);
    totals = recurrence.sweep(recurrence.start, rows, rows[0].shape(), 1, true);
  }
  return recurrence.code().results(each_of(
      totals, [&](const Array& x) { return reshape(x, options.keepdims ? kept : others); }));
}

Array scan(const Function& f, const Operand& initial, const Operands& inputs, Integer axis,
           const ScanOptions& options) {
  return dsl::scan_with(f, {&initial, 1}, inputs, axis, options.reverse)[0];
}

Arrays scan(const Function& f, std::initializer_list<Operand> initial, const Operands& inputs,
            Integer axis, const ScanOptions& options) {
  return dsl::scan_with(f, initial, inputs, axis, options.reverse);
}

Arrays scan(const Function& f, const Arrays& initial, const Operands& inputs, Integer axis,
            const ScanOptions& options) {
  return dsl::scan_with(f, Operands(initial), inputs, axis, options.reverse);
}

Array reduce(const Function& f, const Operand& initial, const Operands& inputs,
             const ReduceOptions& options) {
  return dsl::reduce_with(f, {&initial, 1}, inputs, options)[0];
}

Arrays reduce(const Function& f, std::initializer_list<Operand> initial, const Operands& inputs,
              const ReduceOptions& options) {
  return dsl::reduce_with(f, initial, inputs, options);
}

Arrays reduce(const Function& f, const Arrays& initial, const Operands& inputs,
              const ReduceOptions& options) {
  return dsl::reduce_with(f, Operands(initial), inputs, options);
}

}  // namespace ingot

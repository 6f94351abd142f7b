#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/scans.h>
#include <ingot/views.h>

#include <vector>

#include "dsl/core/node.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/along.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/joining.h"
#include "dsl/ops/primitives.h"
#include "runtime/device/budget.h"

namespace ingot {
namespace {

using dsl::shape_with;
using dsl::slice_along;
using jit::Op;

/// An array of rank 0 is scanned as a list of one.
Array with_an_axis(const Array& x) { return x.ndim() == 0 ? expand_dims(x) : x; }

int scanned_axis(std::string_view caller, const Array& x, std::optional<Integer> axis) {
  if (!axis && x.ndim() > 1) {
    fail<ArgumentError>("{}: an array of shape {} needs an axis", caller, to_string(x.shape()));
  }
  return jit::checked_axis(caller, axis.value_or(0), x.ndim());
}

/// Each step doubles how many elements every product covers.
Array products_by_doubling(Array x, int axis) {
  const std::int64_t extent = x.shape()[axis];
  for (std::int64_t covered = 1; covered < extent; covered *= 2) {
    const std::int64_t rest = extent - covered;
    const Array parts[] = {slice_along(x, axis, 0, covered),
                           slice_along(x, axis, 0, rest) * slice_along(x, axis, covered, rest)};
    x = dsl::join(parts, axis);
  }
  return x;
}

Array scan(Op op, const Array& x, int axis) {
  if (x.size() == 0) return x;
  if (jit::is_complex(x.dtype())) {
    if (op == Op::multiply) return products_by_doubling(x, axis);
    return dsl::make_complex(scan(op, real(x), axis), scan(op, imag(x), axis));
  }
  if (x.dtype() == bool_ && op == Op::add) op = Op::maximum;
  if (x.dtype() == bool_ && op == Op::multiply) op = Op::minimum;
  return astype(dsl::scan(op, dsl::widened(x), axis), x.dtype());
}

Array running_total(std::string_view caller, Op op, const Array& x,
                    const CumulativeSumOptions& options) {
  const DType type = options.dtype.value_or(dsl::total_type(x.dtype()));
  const Array values = dsl::converted(caller, with_an_axis(x), type);
  const int axis = scanned_axis(caller, values, options.axis);
  Array totals = scan(op, values, axis);
  if (!options.include_initial) return totals;
  const Array parts[] = {full(shape_with(values, axis, 1), op == Op::add ? 0 : 1, type, x.device()),
                         totals};
  return dsl::join(parts, axis);
}

Array running_limit(std::string_view caller, Op op, const Array& x,
                    const CumulativeOptions& options) {
  dsl::check_ordered(caller, x);
  const Array values = with_an_axis(x);
  return scan(op, values, scanned_axis(caller, values, options.axis));
}

/// What `diff` joins to one end of `x`.
Array end_piece(const Array& x, int axis, const std::variant<Scalar, Array>& end) {
  const Shape layer = shape_with(x, axis, 1);
  if (const auto* array = std::get_if<Array>(&end)) {
    return array->ndim() == 0 ? broadcast_to(*array, layer) : *array;
  }
  const Operand operands[] = {x, std::get<Scalar>(end)};
  const Array number = dsl::wrap(
      dsl::convert("diff", operands[1], dsl::promote(operands), dsl::node_of(x).device()));
  return broadcast_to(number, layer);
}

}  // namespace

Array cumulative_sum(const Array& x, const CumulativeSumOptions& options) {
  return running_total("cumulative_sum", Op::add, x, options);
}

Array cumulative_prod(const Array& x, const CumulativeSumOptions& options) {
  return running_total("cumulative_prod", Op::multiply, x, options);
}

Array cumsum(const Array& x, const RunningOptions& options) {
  return running_total("cumsum", Op::add, options.axis ? x : ravel(x),
                       {options.axis, options.dtype});
}

Array cumprod(const Array& x, const RunningOptions& options) {
  return running_total("cumprod", Op::multiply, options.axis ? x : ravel(x),
                       {options.axis, options.dtype});
}

Array cumulative_min(const Array& x, const CumulativeOptions& options) {
  return running_limit("cumulative_min", Op::minimum, x, options);
}

Array cumulative_max(const Array& x, const CumulativeOptions& options) {
  return running_limit("cumulative_max", Op::maximum, x, options);
}

Array diff(const Array& x, const DiffOptions& options) {
  const int axis = jit::checked_axis("diff", options.axis, x.ndim());
  const std::int64_t times = options.n;
  if (times < 0) fail<ArgumentError>("diff: n, {}, is negative", times);
  // Each round makes a few nodes.
  runtime::charge(runtime::step_work * static_cast<double>(times),
                  512 * static_cast<double>(times));
  if (times == 0) return dsl::as_value(x);
  std::vector<Array> pieces;
  if (options.prepend) pieces.push_back(end_piece(x, axis, *options.prepend));
  pieces.push_back(x);
  if (options.append) pieces.push_back(end_piece(x, axis, *options.append));
  Array result = dsl::checked_join("diff", pieces, axis);
  const std::int64_t extent = result.shape()[axis];
  if (times >= extent) return slice_along(result, axis, 0, 0);
  for (std::int64_t count = extent - 1; count >= extent - times; --count) {
    const Array later = slice_along(result, axis, 1, count);
    const Array earlier = slice_along(result, axis, 0, count);
    result = result.dtype() == bool_ ? later != earlier : later - earlier;
  }
  return result;
}

}  // namespace ingot

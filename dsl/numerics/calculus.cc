#include <ingot/calculus.h>

#include <cmath>

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/grids.h>
#include <ingot/linalg.h>
#include <ingot/manipulation.h>
#include <ingot/reductions.h>
#include <ingot/scans.h>

#include "dsl/ops/accumulation.h"
#include "dsl/ops/along.h"
#include "runtime/device/budget.h"

namespace ingot {
namespace {

using dsl::slice_along;

Array fractions(const Array& x) { return astype(x, dsl::fraction_type(x.dtype())); }

/// An array of one axis, as one that runs along this axis of `model`.
Array laid_along(const Array& row, const Array& model, int axis) {
  Shape shape = row.shape();
  while (shape.size() < model.ndim() - axis) shape.push_back(1);
  return reshape(row, shape);
}

/// The slopes at the start, inside and at the end. `f(k, count)` gives samples from position `k`.
std::vector<Array> even_slopes(const auto& f, std::int64_t n, const Operand& h,
                               bool is_second_order) {
  const Array inside = (f(2, n - 2) - f(0, n - 2)) / 2 / h;
  if (!is_second_order) return {(f(1, 1) - f(0, 1)) / h, inside, (f(n - 1, 1) - f(n - 2, 1)) / h};
  return {(-1.5 * f(0, 1) + 2 * f(1, 1) - 0.5 * f(2, 1)) / h, inside,
          (0.5 * f(n - 3, 1) - 2 * f(n - 2, 1) + 1.5 * f(n - 1, 1)) / h};
}

/// The same from the parabola through each three samples. `h(k, count)` gives the gaps.
std::vector<Array> uneven_slopes(const auto& f, std::int64_t n, const auto& h,
                                 bool is_second_order) {
  const auto chord = [&](std::int64_t k, std::int64_t count) {
    return (f(k + 1, count) - f(k, count)) / h(k, count);
  };
  const auto bend = [&](std::int64_t k, std::int64_t count) {
    return (chord(k + 1, count) - chord(k, count)) / (h(k, count) + h(k + 1, count));
  };
  const Array inside = chord(0, n - 2) + bend(0, n - 2) * h(0, n - 2);
  if (!is_second_order) return {chord(0, 1), inside, chord(n - 2, 1)};
  return {chord(0, 1) - bend(0, 1) * h(0, 1), inside,
          chord(n - 2, 1) + bend(n - 3, 1) * h(n - 2, 1)};
}

}  // namespace

Array gradient(const Array& x, const GradientOptions& options) {
  const int axis = jit::checked_axis("gradient", options.axis, x.ndim());
  const std::int64_t n = x.shape()[axis];
  const std::int64_t order = options.edge_order;
  if (order != 1 && order != 2)
    fail<ArgumentError>("gradient: edge_order is 1 or 2, not {}", order);
  if (n <= order)
    fail<ShapeError>("gradient: axis {} of shape {} has fewer than {} samples", axis,
                     to_string(x.shape()), order + 1);
  const Array values = fractions(x);
  const auto f = [&](std::int64_t k, std::int64_t count) {
    return slice_along(values, axis, k, count);
  };
  const std::variant<Scalar, Array> spacing = options.spacing.value_or(Scalar(1));
  const auto* const given = std::get_if<Array>(&spacing);
  std::vector<Array> parts;
  if (given == nullptr || given->ndim() == 0) {
    parts = even_slopes(f, n, given != nullptr ? Operand(*given) : std::get<Scalar>(spacing),
                        order == 2);
  } else if (given->shape() == Shape(n)) {
    const Array gaps =
        fractions(diff(jit::is_integer(given->dtype()) ? astype(*given, int64) : *given));
    const auto h = [&](std::int64_t k, std::int64_t count) {
      return laid_along(slice_along(gaps, 0, k, count), x, axis);
    };
    // With equal gaps, a slope does not depend on its own sample, which may be NaN.
    const Array is_even = all(gaps == gaps(0));
    const std::vector<Array> even = even_slopes(f, n, gaps(0), order == 2);
    parts = uneven_slopes(f, n, h, order == 2);
    for (std::size_t k = 0; k < parts.size(); ++k) parts[k] = select(is_even, even[k], parts[k]);
  } else {
    fail<ShapeError>("gradient: coordinates of shape {} do not fit {} samples",
                     to_string(given->shape()), n);
  }
  return astype(concat(parts, {.axis = axis}), values.dtype());
}

Array trapezoid(const Array& y, const TrapezoidOptions& options) {
  const int axis = jit::checked_axis("trapezoid", options.axis, y.ndim());
  const std::int64_t count = std::max<std::int64_t>(y.shape()[axis] - 1, 0);
  const Array sides = slice_along(y, axis, 1, count) + slice_along(y, axis, 0, count);
  if (!options.x) return sum(options.dx * sides / 2.0, {.axis = axis});
  const Array widths = options.x->ndim() == 1 ? laid_along(diff(*options.x), y, axis)
                                              : diff(*options.x, {.axis = options.axis});
  return sum(widths * sides / 2.0, {.axis = {options.axis}});
}

Array polyval(const Array& p, const Array& x) {
  if (p.ndim() == 0) fail<ShapeError>("polyval: the coefficients need an axis");
  // Each one makes a few nodes.
  const auto terms = static_cast<double>(p.shape()[0]);
  runtime::charge(runtime::step_work * terms, 512 * terms);
  Array value = zeros_like(x);
  for (std::int64_t k = 0; k < p.shape()[0]; ++k) value = value * x + p(k);
  return value;
}

Array polyfit(const Array& x, const Array& y, Integer deg) {
  if (deg < 0) fail<ArgumentError>("polyfit: the degree, {}, is negative", std::int64_t{deg});
  if (x.ndim() != 1 || x.size() == 0 || y.ndim() < 1 || y.ndim() > 2 || y.shape()[0] != x.size()) {
    fail<ShapeError>("polyfit: x of shape {} is not a list of points, one for each row of shape {}",
                     to_string(x.shape()), to_string(y.shape()));
  }
  const Array powers = vander(fractions(x), std::min<std::int64_t>(deg, jit::most_elements) + 1);
  // Columns of one length make the problem better conditioned.
  const Array lengths = linalg::vector_norm(powers, {.axis = 0});
  const double epsilon = std::ldexp(2.0, -jit::float_format(lengths.dtype()).precision);
  const Array scaled =
      linalg::lstsq(powers / lengths, y, static_cast<double>(x.size()) * epsilon).x;
  return scaled / (y.ndim() == 1 ? lengths : expand_dims(lengths, 1));
}

}  // namespace ingot

#include <ingot/elementwise.h>
#include <ingot/linalg.h>
#include <ingot/reductions.h>

#include <cmath>

#include "dsl/core/history.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/matrices.h"

namespace ingot::linalg {
namespace {

using dsl::check_matrices;
using dsl::fraction_type;

/// The square root of a sum of squares, which are scaled by a power of two so that they neither
/// overflow nor vanish.
Array euclidean_norm(const Array& sizes, const Axes& axes) {
  if (sizes.size() == 0) return sum(sizes, {.axis = axes, .keepdims = true});
  const double limit = sizes.dtype() == float64 ? 0x1p400 : 0x1p40;
  const double step = sizes.dtype() == float64 ? 0x1p600 : 0x1p90;
  const auto total = [&](double scale) {
    return sum(square(sizes * scale), {.axis = axes, .keepdims = true});
  };
  const Array largest = max(sizes, {.axis = axes, .keepdims = true});
  return select(largest > limit, sqrt(total(1 / step)) * step,
                select(largest < 1 / limit, select(largest == 0, 0, sqrt(total(step)) / step),
                       sqrt(total(1))));
}

/// `pow(x, p)`, with a derivative of 0 where it would be infinite or undefined: at 0 and infinity.
Array flat_at_ends(const Array& x, double p) {
  Array power = pow(x, p);
  if (!dsl::History::follows(x)) return power;
  return select(x == 0 || isinf(x), dsl::detached(power), power);
}

}  // namespace

Array vector_norm(const Array& x, const VectorNormOptions& options) {
  const Shape axes = jit::checked_axes("vector_norm", options.axis, x.ndim());
  const DType type = fraction_type(x.dtype());
  const Array sizes = abs(dsl::widened(astype(x, type)));
  const double p = options.ord;
  if (std::isnan(p)) fail<ArgumentError>("vector_norm: the order is NaN");
  const auto total = [&](const Array& terms) {
    return sum(terms, {.axis = axes, .dtype = sizes.dtype(), .keepdims = true});
  };
  Array norm;
  if (p == 2) {
    norm = euclidean_norm(sizes, axes);
  } else if (p == 0 || p == 1 || (p == INFINITY && x.size() == 0)) {
    norm = total(p == 0 ? sizes != 0 : sizes);
  } else if (std::isinf(p)) {
    norm = (p > 0 ? max : min)(sizes, {.axis = axes, .keepdims = true});
  } else {
    norm = flat_at_ends(total(flat_at_ends(sizes, p)), 1 / p);
  }
  return astype(options.keepdims || axes.empty() ? norm : squeeze(norm, axes),
                jit::part_type(type));
}

Array matrix_norm(const Array& x, const MatrixNormOptions& options) {
  check_matrices("matrix_norm", x);
  const auto* const name = std::get_if<std::string_view>(&options.ord);
  const auto* const whole = std::get_if<int>(&options.ord);
  const double p = name != nullptr ? 0 : whole != nullptr ? *whole : std::get<double>(options.ord);
  Array norm;
  if (name != nullptr && (*name == "fro" || *name == "nuc")) {
    norm = *name == "fro" ? vector_norm(x, {.axis = {-2, -1}}) : sum(svdvals(x), {.axis = -1});
  } else if (std::abs(p) == 1 || std::abs(p) == 2 || std::isinf(p)) {
    const Array each =
        std::abs(p) == 2 ? svdvals(x) : vector_norm(x, {.axis = std::isinf(p) ? -1 : -2, .ord = 1});
    norm = vector_norm(each, {.axis = -1, .ord = p * INFINITY});
  } else {
    fail<ArgumentError>(
        "matrix_norm: the order is 'fro', 'nuc', or plus or minus 1, 2 or inf; not {}",
        name != nullptr ? fmt::format("'{}'", *name) : fmt::format("{}", p));
  }
  return options.keepdims ? expand_dims(norm, {-2, -1}) : norm;
}

Array norm(const Array& x, const NormOptions& options) {
  const Shape axes = jit::checked_axes("norm", options.axis, x.ndim());
  if ((options.ord || !options.axis.all()) && axes.size() != 1 && axes.size() != 2)
    fail<ShapeError>("norm: takes one axis or two, not {} of shape {}", axes.size(),
                     to_string(x.shape()));
  if (options.ord && axes.size() == 2) {
    const Array each = matrix_norm(moveaxis(x, axes, {-2, -1}), {.ord = *options.ord});
    return options.keepdims ? expand_dims(each, axes) : each;
  }
  const auto order = options.ord.value_or(2);
  if (const auto* const name = std::get_if<std::string_view>(&order))
    fail<ArgumentError>("norm: a vector has no norm '{}'", *name);
  const double p =
      std::holds_alternative<int>(order) ? std::get<int>(order) : std::get<double>(order);
  // The root has no slope at 0, which `vector_norm` allows for.
  if (p != 2 || dsl::History::follows(x)) return vector_norm(x, {axes, options.keepdims, p});
  const DType type = fraction_type(x.dtype());
  const Array values = dsl::widened(astype(x, type));
  const Array squares =
      jit::is_complex(type) ? square(real(values)) + square(imag(values)) : square(values);
  return astype(sqrt(sum(squares, {.axis = axes, .keepdims = options.keepdims})),
                jit::part_type(type));
}

}  // namespace ingot::linalg

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/reductions.h>
#include <ingot/views.h>

#include <algorithm>
#include <cmath>

#include "dsl/core/history.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/along.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/primitives.h"

namespace ingot {
namespace {

using dsl::converted;
using dsl::fraction_type;
using dsl::widened;
using jit::Op;

/// Multiplies the halves of an axis together until one element is left.
Array product_by_halves(Array x, int axis) {
  for (std::int64_t extent = x.shape()[axis]; extent > 1; extent -= extent / 2) {
    const std::int64_t half = extent / 2;
    const Array parts[] = {
        dsl::slice_along(x, axis, 0, half) * dsl::slice_along(x, axis, half, half),
        dsl::slice_along(x, axis, 2 * half, extent % 2)};
    x = dsl::join(parts, axis);
  }
  return x;
}

/// The axes of one call. Its steps keep them, with extent 1, until `finish`.
class Reduction {
 public:
  Reduction(std::string_view caller, const Array& x, const Axes& axes, bool keepdims)
      : caller_(caller),
        shape_(x.shape()),
        axes_(jit::checked_axes(caller, axes, x.ndim())),
        keepdims_(keepdims) {
    for (const std::int64_t axis : axes_) length_ *= shape_[axis];
  }

  /// How many elements become one.
  [[nodiscard]] std::int64_t length() const { return length_; }

  Array sum(const Array& x) const {
    if (jit::is_complex(x.dtype())) return dsl::make_complex(sum(real(x)), sum(imag(x)));
    if (x.dtype() == bool_) return combine(Op::maximum, x, false);
    // A sum starts at +0, so even that of one element is never -0.
    return length_ == 1 && jit::is_float(x.dtype()) ? x + 0 : combine(Op::add, x, 0);
  }

  Array product(Array x) const {
    if (!jit::is_complex(x.dtype()) || x.size() == 0) {
      return combine(x.dtype() == bool_ ? Op::minimum : Op::multiply, x, 1);
    }
    for (const std::int64_t axis : axes_) x = product_by_halves(x, static_cast<int>(axis));
    return x;
  }

  Array mean(const Array& x) const {
    if (jit::is_complex(x.dtype())) return dsl::make_complex(mean(real(x)), mean(imag(x)));
    return sum(x) / length_;
  }

  /// `if_empty` is the result for no elements.
  Array combine(Op op, const Array& x, const Scalar& if_empty) const {
    if (x.size() == 0) return full(kept_shape(), if_empty, x.dtype(), x.device());
    Shape long_axes;
    for (const std::int64_t axis : axes_) {
      if (shape_[axis] > 1) long_axes.push_back(axis);
    }
    return long_axes.empty() ? x : dsl::reduce(op, x, long_axes);
  }

  [[nodiscard]] Shape kept_shape() const {
    Shape shape = shape_;
    for (const std::int64_t axis : axes_) shape[axis] = 1;
    return shape;
  }

  void require_elements() const {
    if (length_ > 0) return;
    const auto empty = [&](std::int64_t axis) { return shape_[axis] == 0; };
    fail<ShapeError>("{}: axis {} of shape {} is empty, so there is no element to choose", caller_,
                     *std::ranges::find_if(axes_, empty), to_string(shape_));
  }

  Array finish(const Array& kept, DType type) const {
    const Array result = astype(kept, type);
    return keepdims_ || axes_.empty() ? result : squeeze(result, axes_);
  }

 private:
  std::string_view caller_;
  Shape shape_;
  Shape axes_;
  bool keepdims_;
  std::int64_t length_ = 1;
};

/// Whether every sum of so many elements fits int32, of which a vector holds twice as many.
bool sum_is_narrow(DType type, std::int64_t length) {
  if (type == bool_) return length <= INT32_MAX;
  return jit::is_integer(type) &&
         length <= std::int64_t{INT32_MAX} >> std::min(jit::bits_of(type), 32);
}

Array total(std::string_view caller, const Array& x, const SumOptions& options) {
  const Reduction reduction(caller, x, options.axis, options.keepdims);
  const DType type = options.dtype.value_or(dsl::total_type(x.dtype()));
  const bool narrow =
      (type == int64 || type == uint64) && sum_is_narrow(x.dtype(), reduction.length());
  return reduction.finish(reduction.sum(widened(converted(caller, x, narrow ? int32 : type))),
                          type);
}

Array limit(std::string_view caller, Op op, const Array& x, const ReduceOptions& options) {
  dsl::check_ordered(caller, x);
  const Reduction reduction(caller, x, options.axis, options.keepdims);
  reduction.require_elements();
  return reduction.finish(reduction.combine(op, widened(x), 0), x.dtype());
}

Array search(Op op, const Array& x, const SearchOptions& options) {
  const std::string_view caller = info(op).name;
  dsl::check_ordered(caller, x);
  const Axes axes = options.axis ? Axes({*options.axis}) : Axes();
  const Reduction reduction(caller, x, axes, options.keepdims);
  reduction.require_elements();
  const Shape kept = reduction.kept_shape();
  if (x.size() == 0 || reduction.length() == 1) {
    return reduction.finish(zeros(kept, int64, x.device()), int64);
  }
  if (options.axis) {
    const int axis = jit::checked_axis(caller, *options.axis, x.ndim());
    return reduction.finish(dsl::reduce(op, widened(x), axis), int64);
  }
  const Array position = dsl::reduce(op, widened(reshape(x, -1)), 0);
  return options.keepdims ? reshape(position, kept) : squeeze(position);
}

Array spread(std::string_view caller, const Array& x, const VarianceOptions& options, bool root) {
  const Reduction reduction(caller, x, options.axis, options.keepdims);
  const DType type = fraction_type(x.dtype());
  const Array values = widened(astype(x, type));
  const auto squares = [&](const Array& part) { return square(part - reduction.mean(part)); };
  const Array distances =
      jit::is_complex(type) ? squares(real(values)) + squares(imag(values)) : squares(values);
  const double freedom = static_cast<double>(reduction.length()) - options.correction;
  const Array variance = reduction.sum(distances) / (freedom > 0 ? freedom : NAN);
  Array result = root ? sqrt(variance) : variance;
  // The root has no slope at 0, where the deviation's is taken to be 0.
  if (root && dsl::History::follows(variance)) result = select(variance == 0, 0, result);
  return reduction.finish(result, jit::part_type(type));
}

}  // namespace

Array sum(const Array& x, const SumOptions& options) { return total("sum", x, options); }

Array prod(const Array& x, const SumOptions& options) {
  const Reduction reduction("prod", x, options.axis, options.keepdims);
  const DType type = options.dtype.value_or(dsl::total_type(x.dtype()));
  return reduction.finish(reduction.product(widened(converted("prod", x, type))), type);
}

Array min(const Array& x, const ReduceOptions& options) {
  return limit("min", Op::minimum, x, options);
}

Array max(const Array& x, const ReduceOptions& options) {
  return limit("max", Op::maximum, x, options);
}

Array argmin(const Array& x, const SearchOptions& options) {
  return search(Op::argmin, x, options);
}

Array argmax(const Array& x, const SearchOptions& options) {
  return search(Op::argmax, x, options);
}

Array mean(const Array& x, const ReduceOptions& options) {
  const Reduction reduction("mean", x, options.axis, options.keepdims);
  const DType type = fraction_type(x.dtype());
  return reduction.finish(reduction.mean(widened(astype(x, type))), type);
}

Array var(const Array& x, const VarianceOptions& options) {
  return spread("var", x, options, false);
}

Array std(const Array& x, const VarianceOptions& options) {
  return spread("std", x, options, true);
}

Array logsumexp(const Array& x, const ReduceOptions& options) {
  const Reduction reduction("logsumexp", x, options.axis, options.keepdims);
  const DType type = fraction_type(x.dtype());
  const Array values = widened(astype(x, type));
  const Array largest =
      reduction.combine(Op::maximum, jit::is_complex(type) ? real(values) : values, 0);
  // Taking an infinity from itself would give NaN.
  const Array shift = select(isfinite(largest), largest, 0);
  Array result = log(reduction.sum(exp(values - shift))) + shift;
  // At an infinity it is the maximum, and so has that one's derivative.
  if (!jit::is_complex(type) && x.size() > 0 && dsl::History::follows(values))
    result = select(isinf(largest), largest, result);
  return reduction.finish(result, type);
}

Array any(const Array& x, const ReduceOptions& options) {
  const Reduction reduction("any", x, options.axis, options.keepdims);
  return reduction.finish(reduction.sum(astype(x, bool_)), bool_);
}

Array all(const Array& x, const ReduceOptions& options) {
  const Reduction reduction("all", x, options.axis, options.keepdims);
  return reduction.finish(reduction.product(astype(x, bool_)), bool_);
}

Array count_nonzero(const Array& x, const ReduceOptions& options) {
  return total("count_nonzero", astype(x, bool_),
               {.axis = options.axis, .keepdims = options.keepdims});
}

}  // namespace ingot

#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/views.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "dsl/core/promotion.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/positions.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot {
namespace {

using Wide = __int128;

Array constant(std::string_view caller, const Shape& shape, const Scalar& value, DType dtype,
               std::optional<Device> device) {
  dsl::check_dtype(caller, dtype);
  jit::check_shape(caller, shape);
  return broadcast_to(
      dsl::wrap(dsl::scalar_node(caller, value, dtype, dsl::device_or_default(device))), shape);
}

/// 0, 1, 2 and so on, in 32 bits where they are enough, since SIMD units convert those to floats.
Array iota(std::string_view caller, std::int64_t count, std::optional<Device> device) {
  const Shape shape = count;
  jit::check_shape(caller, shape);
  const DType type = dsl::position_type(count);
  return dsl::wrap(dsl::make_node(dsl::device_or_default(device),
                                  {.kind = jit::NodeKind::iota, .type = type, .shape = shape}));
}

Wide whole(const Scalar& value) {
  if (value.dtype() == uint64) return value.integer();
  return static_cast<std::int64_t>(value.integer());
}

Scalar scalar(Wide value) {
  return value < 0 ? Scalar(static_cast<std::int64_t>(value))
                   : Scalar(static_cast<std::uint64_t>(value));
}

Array integer_range(const Scalar& start, Wide stop, Wide step, DType type,
                    std::optional<Device> device) {
  const Wide span = step > 0 ? stop - whole(start) : whole(start) - stop;
  const Wide count = span <= 0 ? 0 : (span - 1) / (step > 0 ? step : -step) + 1;
  const Array counter =
      iota("arange", static_cast<std::int64_t>(std::min<Wide>(count, INT64_MAX)), device);
  if (count == 0) return astype(counter, type);
  const Scalar last = scalar(whole(start) + (count - 1) * step);
  DType working = type;
  if (!jit::is_integer(type)) {
    const Wide largest = std::max({whole(start), -whole(start), whole(last), -whole(last)});
    working = largest >> 31 == 0 ? int32 : std::max(start.dtype(), last.dtype());
  }
  // Both ends fit, so the steps between them may wrap on the way.
  std::ignore = constant("arange", {}, last, working, device);
  const Array first = constant("arange", {}, start, working, device);
  if (step == 1 && whole(start) == 0) return astype(astype(counter, working), type);
  const Array stride = astype(asarray(static_cast<std::uint64_t>(step), uint64, device), working);
  return astype(astype(counter, working) * stride + first, type);
}

Array floating_range(double start, double stop, double step, DType type,
                     std::optional<Device> device) {
  const double steps = (stop - start) / step;
  // A step so long that the quotient vanishes still leaves the start.
  if (steps == 0 && stop != start && !std::signbit(steps)) {
    return astype(full(1, start, float64, device), type);
  }
  const double count = std::max(std::ceil(steps), 0.0);
  if (!(count <= static_cast<double>(jit::most_elements))) {
    fail<ArgumentError>("arange: from {} to {} in steps of {} has no end", start, stop, step);
  }
  const Array counter = iota("arange", static_cast<std::int64_t>(count), device);
  // As in NumPy, the step is the difference of the first two elements once they are rounded.
  if (jit::part_type(type) == float32) {
    const auto first = static_cast<float>(start);
    return astype(astype(counter, float32) * (static_cast<float>(start + step) - first) + first,
                  type);
  }
  return astype(astype(counter, float64) * (start + step - start) + start, type);
}

}  // namespace

Array asarray(const Scalar& value, std::optional<DType> dtype, std::optional<Device> device) {
  return constant("asarray", {}, value, dtype.value_or(value.dtype()), device);
}

Array full(const Shape& shape, const Scalar& fill_value, std::optional<DType> dtype,
           std::optional<Device> device) {
  return constant("full", shape, fill_value, dtype.value_or(fill_value.dtype()), device);
}

Array zeros(const Shape& shape, DType dtype, std::optional<Device> device) {
  return constant("zeros", shape, 0, dtype, device);
}

Array ones(const Shape& shape, DType dtype, std::optional<Device> device) {
  return constant("ones", shape, 1, dtype, device);
}

Array empty(const Shape& shape, DType dtype, std::optional<Device> device) {
  return constant("empty", shape, 0, dtype, device);
}

Array full_like(const Array& x, const Scalar& fill_value, std::optional<DType> dtype) {
  return constant("full_like", x.shape(), fill_value, dtype.value_or(x.dtype()), x.device());
}

Array zeros_like(const Array& x, std::optional<DType> dtype) { return full_like(x, 0, dtype); }
Array ones_like(const Array& x, std::optional<DType> dtype) { return full_like(x, 1, dtype); }
Array empty_like(const Array& x, std::optional<DType> dtype) { return full_like(x, 0, dtype); }

Array arange(const Scalar& stop, std::optional<DType> dtype, std::optional<Device> device) {
  return arange(0, stop, 1, dtype, device);
}

Array arange(const Scalar& start, const Scalar& stop, std::optional<DType> dtype,
             std::optional<Device> device) {
  return arange(start, stop, 1, dtype, device);
}

Array arange(const Scalar& start, const Scalar& stop, const Scalar& step,
             std::optional<DType> dtype, std::optional<Device> device) {
  const Operand operands[] = {start, stop, step};
  const DType natural = dsl::promote(operands);
  if (jit::is_complex(natural)) fail<TypeError>("arange: the bounds and the step must be real");
  if (dtype == bool_) fail<TypeError>("arange: not defined for bool");
  if (dsl::to_double(step) == 0) fail<ArgumentError>("arange: the step is 0");
  if (jit::is_float(natural)) {
    return floating_range(dsl::to_double(start), dsl::to_double(stop), dsl::to_double(step),
                          dtype.value_or(natural), device);
  }
  return integer_range(start, whole(stop), whole(step), dtype.value_or(std::max(natural, int64)),
                       device);
}

Array linspace(const Scalar& start, const Scalar& stop, Integer num,
               const LinspaceOptions& options) {
  if (num < 0) fail<ArgumentError>("linspace: the count, {}, is negative", std::int64_t{num});
  const Operand ends[] = {start, stop};
  const DType natural = dsl::promote(ends);
  const DType type =
      options.dtype.value_or(jit::kind_of(natural) < jit::Kind::floating ? float64 : natural);
  const Array counter = iota("linspace", num, options.device);
  const auto intervals = static_cast<double>(std::max<std::int64_t>(num - options.endpoint, 1));
  const auto between = [&](double first, double last) {
    const Array values = astype(counter, float64) * ((last - first) / intervals) + first;
    return options.endpoint && num > 1 ? select(counter == num - 1, last, values) : values;
  };
  Array values = between(dsl::to_double(start), dsl::to_double(stop));
  if (jit::is_complex(natural)) {
    values = dsl::make_complex(values, between(start.number().imag(), stop.number().imag()));
  }
  return astype(jit::is_integer(type) ? floor(values) : values, type);
}

Array logspace(const Scalar& start, const Scalar& stop, Integer num,
               const LogspaceOptions& options) {
  if (num < 0) fail<ArgumentError>("logspace: the count, {}, is negative", std::int64_t{num});
  const Array powers =
      pow(options.base,
          linspace(start, stop, num, {.device = options.device, .endpoint = options.endpoint}));
  return astype(powers, options.dtype.value_or(powers.dtype()));
}

}  // namespace ingot

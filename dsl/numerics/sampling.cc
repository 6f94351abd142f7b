// Random orders and draws of an array's own entries.
#include <ingot/elementwise.h>
#include <ingot/gather.h>
#include <ingot/random.h>
#include <ingot/scans.h>
#include <ingot/sorting.h>
#include <ingot/views.h>

#include <cmath>

#include "dsl/core/history.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/known.h"

namespace ingot::random {
namespace {

/// In float64. Those that have no values yet are taken as weights.
Array checked_probabilities(const Array& p, std::int64_t count) {
  dsl::check_ordered("random.choice", p);
  if (p.shape() != Shape(count))
    fail<ShapeError>("random.choice: probabilities of shape {} do not fit {} entries",
                     to_string(p.shape()), count);
  const int precision = jit::float_format(dsl::fraction_type(p.dtype())).precision;
  Array exact = dsl::detached(astype(p, float64));
  if (!dsl::has_values(exact)) return exact;
  if (!(all(exact >= 0) && abs(sum(exact) - 1) <= std::sqrt(std::ldexp(2.0, -precision)))
           .item<bool>())
    fail<ArgumentError>("random.choice: the probabilities must be 0 or more, and add up to 1");
  return exact;
}

Array with_replacement(std::int64_t count, const std::optional<Array>& p, const Shape& shape,
                       const Options& source) {
  if (!p) return integers(0, count, shape, {.key = source.key, .device = source.device});
  // A blocked sum's rounding could give an entry of probability 0 a sliver.
  const Array ends = cumulative_max(select(*p > 0, cumulative_sum(*p), 0));
  return searchsorted(ends / ends(-1), uniform(0, 1, shape, source), {.side = Side::right});
}

/// Each entry waits a random time, whose rate is its probability, and the first ones are taken.
Array without_replacement(std::int64_t count, const std::optional<Array>& p, const Shape& shape,
                          const Options& source) {
  const std::int64_t wanted = jit::element_count(shape);
  const std::int64_t possible = p ? count_nonzero(*p).item<std::int64_t>() : count;
  if (wanted > possible)
    fail<ArgumentError>("random.choice: cannot draw {} of {} entries without replacing them",
                        wanted, possible);
  const Array times = p ? exponential(1, count, source) / *p : uniform(0, 1, count, source);
  return reshape(top_k(times, wanted, {.largest = false}).indices, shape);
}

}  // namespace

Array permutation(const Array& x, const PermutationOptions& options) {
  const int axis = jit::checked_axis("random.permutation", options.axis, x.ndim());
  const Array times = uniform(0, 1, x.shape()[axis], {float64, options.key, x.device()});
  return take(x, argsort(times), {axis, IndexMode::clip});
}

Array choice(const Array& x, const Shape& shape, const ChoiceOptions& options) {
  const int axis = jit::checked_axis("random.choice", options.axis, x.ndim());
  jit::check_shape("random.choice", shape);
  const std::int64_t count = x.shape()[axis];
  if (count == 0 && jit::element_count(shape) > 0)
    fail<ShapeError>("random.choice: there are no entries to draw from");
  const std::optional<Array> p =
      options.p ? std::optional(checked_probabilities(*options.p, count)) : std::nullopt;
  const auto draw = options.replace && count > 0 ? with_replacement : without_replacement;
  return take(x, draw(count, p, shape, {float64, options.key, x.device()}),
              {axis, IndexMode::clip});
}

}  // namespace ingot::random

#include "dsl/registry/adapters.h"

#include <algorithm>

#include "dsl/core/recording.h"
#include "dsl/dynamic/confinement.h"
#include "dsl/dynamic/convert.h"
#include "dsl/dynamic/subscripts.h"
#include "jit/support/fail.h"
#include "jit/support/shape.h"
#include "jit/support/types.h"

namespace ingot::registry::adapted {
namespace {

using namespace dynamic;
using ingot::random::Key;

/// An integer, or a sequence of them.
Shape to_axes(const Value& value) {
  Shape axes;
  for (const Value& entry :
       value.is<Sequence>() ? value.get<Sequence>()->items() : std::vector{value}) {
    const std::optional<Wide> whole = to_integer(entry);
    if (!whole) fail<TypeError>("tensordot: an axis is an integer, not {}", describe(entry));
    axes.push_back(to_int64(*whole));
  }
  return axes;
}

/// A count of arrays that are about to be made.
std::int64_t to_parts(Wide count) {
  Sequence::check_size(std::max<Wide>(count, 0));
  charge_arrays(std::max<std::int64_t>(to_int64(count), 0));
  return to_int64(count);
}

std::vector<Integer> to_positions(const Value& value, const Array& x) {
  const Array given = to_index_array(value, x.device());
  if (given.ndim() != 1 || !jit::is_integer(given.dtype()))
    fail<TypeError>("split: takes a count or a list of integers, not {}", describe(value));
  to_parts(given.size());
  const std::vector<std::int64_t> positions = astype(given, int64).to_vector<std::int64_t>();
  return {positions.begin(), positions.end()};
}

/// What `choice` and `permutation` draw from.
Array to_population(const Value& value, std::optional<Device> device) {
  const std::optional<Wide> count = to_integer(value);
  return count ? ingot::arange(to_int64(*count), int64, device) : to_array(value, {}, device);
}

VarianceOptions with_one_correction(const SpreadOptions& options) {
  if (options.correction && options.ddof)
    fail<ArgumentError>("'correction' and 'ddof' are one thing: give one");
  return {options.axis, options.correction.value_or(options.ddof.value_or(0)), options.keepdims};
}

Key to_key(Whole key) { return Key(static_cast<std::uint64_t>(key.value())); }

Key to_key(const Value& key) {
  const std::optional<Wide> whole = to_integer(key);
  if (!whole) fail<TypeError>("random: a key is an integer, not {}", describe(key));
  return to_key(Whole(*whole));
}

ingot::random::KeyArgument key_of(const random::Source& source) {
  if (source.key) {
    if (const auto* const bits = source.key->get<Array>()) return *bits;
    return to_key(*source.key);
  }
  Confinement* const confinement = Confinement::current();
  // The default keys refuse to give a loop one key for all its steps.
  if (confinement == nullptr || dsl::Recording::is_open()) return {};
  return confinement->keys().next();
}

ingot::random::Options options_of(const random::Typed& given) {
  return {given.dtype, key_of({given.key}), given.device};
}

Shape shape_of(const Operand& x) { return x.array() != nullptr ? x.array()->shape() : Shape(); }

Shape size_or_shapes(const std::optional<Shape>& size, const Operand& a, const Operand& b) {
  return size ? *size : broadcast_shapes({shape_of(a), shape_of(b)});
}

}  // namespace

Array asarray(const Value& obj, std::optional<DType> dtype, std::optional<Device> device) {
  return to_array(obj, dtype, device);
}

Array full(const Shape& shape, const Value& fill_value, std::optional<DType> dtype,
           std::optional<Device> device) {
  if (fill_value.is_number()) return ingot::full(shape, fill_value.scalar(), dtype, device);
  return broadcast_to(to_array(fill_value, dtype, device), shape);
}

Array full_like(const Array& x, const Value& fill_value, std::optional<DType> dtype) {
  return adapted::full(x.shape(), fill_value, dtype.value_or(x.dtype()), x.device());
}

Array arange(const Scalar& start, const std::optional<Scalar>& stop, const Scalar& step,
             std::optional<DType> dtype, std::optional<Device> device) {
  return ingot::arange(stop ? start : Scalar(0), stop.value_or(start), step, dtype, device);
}

Array eye(Integer n_rows, std::optional<Integer> n_cols, const EyeOptions& options) {
  return ingot::eye(n_rows, n_cols.value_or(n_rows), options);
}

Array permute_dims(const Array& x, const std::optional<Shape>& axes) {
  return axes ? ingot::permute_dims(x, *axes) : ingot::permute_dims(x);
}

std::vector<Array> unstack(const Array& x, const StackOptions& options) {
  to_parts(x.shape()[jit::checked_axis("unstack", options.axis, x.ndim())]);
  return ingot::unstack(x, options);
}

std::vector<Array> split(const Array& x, const Value& indices_or_sections,
                         const StackOptions& options) {
  const std::optional<Wide> count = to_integer(indices_or_sections);
  if (!count) return ingot::split(x, to_positions(indices_or_sections, x), options);
  return ingot::split(x, to_parts(*count), options);
}

std::vector<Array> array_split(const Array& x, const Value& indices_or_sections,
                               const StackOptions& options) {
  const std::optional<Wide> count = to_integer(indices_or_sections);
  if (!count) return adapted::split(x, indices_or_sections, options);
  return ingot::array_split(x, to_parts(*count), options);
}

Array repeat(const Array& x, const Value& repeats, const RepeatOptions& options) {
  if (const std::optional<Wide> count = to_integer(repeats))
    return ingot::repeat(x, to_int64(*count), options);
  const Array counts = to_array_beside(repeats, x);
  // They are read into a vector on the host.
  const auto size = static_cast<double>(counts.size());
  runtime::charge(size, size * sizeof(std::int64_t));
  return ingot::repeat(x, counts, options);
}

Array scatter_add(const Array& x, const Value& index, const Value& value) {
  return combine_at(ingot::scatter_add, x, index, value);
}
Array scatter_min(const Array& x, const Value& index, const Value& value) {
  return combine_at(ingot::scatter_min, x, index, value);
}
Array scatter_max(const Array& x, const Value& index, const Value& value) {
  return combine_at(ingot::scatter_max, x, index, value);
}
Array scatter_prod(const Array& x, const Value& index, const Value& value) {
  return combine_at(ingot::scatter_prod, x, index, value);
}

Array matmul(const Array& x1, const Array& x2, const MatmulOptions& options) {
  return ingot::matmul(x1, x2, options);
}

Array tensordot(const Array& x1, const Array& x2, const Value& axes) {
  if (const std::optional<Wide> count = to_integer(axes))
    return ingot::tensordot(x1, x2, to_int64(*count));
  const auto* const pair = axes.get<Sequence>();
  if (pair == nullptr || pair->size() != 2)
    fail<TypeError>("tensordot: 'axes' is a count, or a pair of lists of axes; not {}",
                    describe(axes));
  return ingot::tensordot(x1, x2, to_axes((*pair)[0]), to_axes((*pair)[1]));
}

HistogramResult histogram(const Array& x, const Value& bins, const HistogramOptions& options) {
  const std::optional<Wide> count = to_integer(bins);
  return count ? ingot::histogram(x, to_int64(*count), options)
               : ingot::histogram(x, to_array_beside(bins, x), options);
}

Array var(const Array& x, const SpreadOptions& options) {
  return ingot::var(x, with_one_correction(options));
}

Array std(const Array& x, const SpreadOptions& options) {
  return ingot::std(x, with_one_correction(options));
}

Array nanvar(const Array& x, const SpreadOptions& options) {
  return ingot::nanvar(x, with_one_correction(options));
}

Array nanstd(const Array& x, const SpreadOptions& options) {
  return ingot::nanstd(x, with_one_correction(options));
}

Array stop_gradient(const Array& x) { return ingot::stop_gradient(x); }

DType result_type(DType dtype1, DType dtype2) { return ingot::result_type(dtype1, dtype2); }

Array random::uniform(const Operand& low, const Operand& high, const std::optional<Shape>& size,
                      std::optional<DType> dtype, const Source& options) {
  return ingot::random::uniform(low, high, size_or_shapes(size, low, high),
                                {dtype, key_of(options), options.device});
}

Array random::normal(const Operand& loc, const Operand& scale, const std::optional<Shape>& size,
                     std::optional<DType> dtype, const Source& options) {
  return ingot::random::normal(loc, scale, size_or_shapes(size, loc, scale),
                               {dtype, key_of(options), options.device});
}

Array random::exponential(const Operand& scale, const std::optional<Shape>& size,
                          std::optional<DType> dtype, const Source& options) {
  return ingot::random::exponential(scale, size.value_or(shape_of(scale)),
                                    {dtype, key_of(options), options.device});
}

Array random::integers(const Scalar& low, const std::optional<Scalar>& high,
                       const std::optional<Shape>& size, DType dtype, bool endpoint,
                       const Source& options) {
  return ingot::random::integers(high ? low : Scalar(0), high.value_or(low), size.value_or(Shape()),
                                 {dtype, endpoint, key_of(options), options.device});
}

Array random::bernoulli(const Operand& p, const std::optional<Shape>& size, const Source& options) {
  return ingot::random::bernoulli(p, size.value_or(shape_of(p)), {key_of(options), options.device});
}

Array random::laplace(const Operand& loc, const Operand& scale, const std::optional<Shape>& size,
                      const Typed& options) {
  return ingot::random::laplace(loc, scale, size_or_shapes(size, loc, scale), options_of(options));
}

Array random::logistic(const Operand& loc, const Operand& scale, const std::optional<Shape>& size,
                       const Typed& options) {
  return ingot::random::logistic(loc, scale, size_or_shapes(size, loc, scale), options_of(options));
}

Array random::gumbel(const Operand& loc, const Operand& scale, const std::optional<Shape>& size,
                     const Typed& options) {
  return ingot::random::gumbel(loc, scale, size_or_shapes(size, loc, scale), options_of(options));
}

Array random::weibull(const Operand& a, const std::optional<Shape>& size, const Typed& options) {
  return ingot::random::weibull(a, size.value_or(shape_of(a)), options_of(options));
}

Array random::gamma(const Operand& shape, const Operand& scale, const std::optional<Shape>& size,
                    const Typed& options) {
  return ingot::random::gamma(shape, scale, size_or_shapes(size, shape, scale),
                              options_of(options));
}

Array random::beta(const Operand& a, const Operand& b, const std::optional<Shape>& size,
                   const Typed& options) {
  return ingot::random::beta(a, b, size_or_shapes(size, a, b), options_of(options));
}

Array random::chisquare(const Operand& df, const std::optional<Shape>& size, const Typed& options) {
  return ingot::random::chisquare(df, size.value_or(shape_of(df)), options_of(options));
}

Array random::standard_t(const Operand& df, const std::optional<Shape>& size,
                         const Typed& options) {
  return ingot::random::standard_t(df, size.value_or(shape_of(df)), options_of(options));
}

Array random::geometric(const Operand& p, const std::optional<Shape>& size, const Typed& options) {
  return ingot::random::geometric(p, size.value_or(shape_of(p)), options_of(options));
}

Array random::poisson(const Operand& lam, const std::optional<Shape>& size, const Typed& options) {
  return ingot::random::poisson(lam, size.value_or(shape_of(lam)), options_of(options));
}

Array random::binomial(const Operand& n, const Operand& p, const std::optional<Shape>& size,
                       const Typed& options) {
  return ingot::random::binomial(n, p, size_or_shapes(size, n, p), options_of(options));
}

Array random::dirichlet(const Array& alpha, const std::optional<Shape>& size,
                        const Typed& options) {
  return ingot::random::dirichlet(alpha, size.value_or(Shape()), options_of(options));
}

Array random::multivariate_normal(const Array& mean, const Array& cov,
                                  const std::optional<Shape>& size, const Typed& options) {
  return ingot::random::multivariate_normal(mean, cov, size.value_or(Shape()), options_of(options));
}

Array random::permutation(const Value& x, Integer axis, const Source& options) {
  return ingot::random::permutation(to_population(x, options.device), {axis, key_of(options)});
}

Array random::choice(const Value& a, const std::optional<Shape>& size, bool replace,
                     const std::optional<Array>& p, Integer axis, const Source& options) {
  const Array population = to_population(a, options.device);
  return ingot::random::choice(
      population, size.value_or(Shape()),
      {replace, p ? std::optional(p->to(population.device())) : p, axis, key_of(options)});
}

Value random::split(const Value& key, Integer count) {
  if (const auto* const bits = key.get<Array>()) return ingot::random::split(*bits, count);
  Sequence::check_size(std::max<std::int64_t>(count, 0));
  std::vector<Value> keys;
  for (const Key each : ingot::random::split(to_key(key), count))
    keys.emplace_back(Whole(each.bits()));
  return tuple(std::move(keys));
}

None random::seed(Whole seed) {
  if (Confinement* const confinement = Confinement::current()) {
    confinement->keys() = dsl::KeyStream(to_key(seed));
  } else {
    ingot::random::seed(to_key(seed).bits());
  }
  return {};
}

}  // namespace ingot::registry::adapted

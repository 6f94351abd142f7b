#include <ingot/creation.h>
#include <ingot/linalg.h>
#include <ingot/random.h>
#include <ingot/reductions.h>

#include <cmath>

#include "dsl/core/history.h"
#include "dsl/distributions/samplers.h"
#include "dsl/numerics/drawing.h"
#include "dsl/ops/accumulation.h"
#include "dsl/ops/known.h"
#include "dsl/ops/matrices.h"

namespace ingot::random {
namespace {

/// Where a parameter may lie.
struct Range {
  double least;
  double most;
  std::string_view text;
};

constexpr double largest = std::numeric_limits<double>::max();
constexpr Range any_number = {-HUGE_VAL, HUGE_VAL, "a number"};
constexpr Range not_negative = {0, largest, "finite, and 0 or more"};
constexpr Range above_zero = {std::numeric_limits<double>::min(), largest, "finite, and above 0"};
constexpr Range up_to_one = {0, 1, "from 0 to 1"};
/// The logarithms of greater counts' chances would lose too many digits.
constexpr Range a_count = {0, 1e12, "from 0 to 10^12"};

/// One call of a distribution. It works in float64.
class Draw {
 public:
  Draw(std::string_view caller, std::initializer_list<Operand> parameters, const Shape& shape,
       const Options& options)
      : caller_(caller),
        parameters_(parameters),
        shape_(shape),
        options_(options),
        device_(checked_device(caller, shape, parameters_, options.device)) {}

  /// A parameter that has values is checked.
  [[nodiscard]] Array parameter(int k, std::string_view name, const Range& range) const {
    const Operand& given = parameters_[k];
    const Array x = given.array() != nullptr ? astype(*given.array(), float64)
                                             : asarray(given.scalar(), float64, device_);
    const double one = given.array() != nullptr ? 0 : dsl::to_double(given.scalar());
    const bool is_sound =
        given.array() == nullptr
            ? one >= range.least && one <= range.most
            : !dsl::has_values(x) || all(x >= range.least && x <= range.most).item<bool>();
    if (!is_sound) fail<ArgumentError>("{}: {} must be {}", caller_, name, range.text);
    return dsl::as_value(x);
  }

  /// The same for one that decides whether an attempt succeeds.
  [[nodiscard]] Array fixed(int k, std::string_view name, const Range& range) const {
    Array x = parameter(k, name, range);
    dsl::History::refuse(caller_, x);
    return x;
  }

  /// With these axes before the draw's own.
  [[nodiscard]] Array keys(const Shape& more = {}) const {
    return integers(0, UINT64_MAX, dsl::joined(more, shape_),
                    {uint64, true, options_.key, device_});
  }
  /// Neither 0 nor 1.
  [[nodiscard]] Array open_unit() const { return (astype(keys() >> 12, float64) + 0.5) * 0x1p-52; }

  [[nodiscard]] Array floats(const Array& x) const {
    return astype(x, floating_result(caller_, parameters_, options_.dtype));
  }
  [[nodiscard]] Array counts(const Array& x) const {
    return astype(x, options_.dtype.value_or(int64));
  }

 private:
  std::string_view caller_;
  std::vector<Operand> parameters_;
  Shape shape_;
  const Options& options_;
  Device device_;
};

/// `loc + scale * standard(u)`, for a uniform `u`.
Array located(std::string_view caller, const Operand& loc, const Operand& scale, const Shape& shape,
              const Options& options, Array (*standard)(const Array& u)) {
  const Draw draw(caller, {loc, scale}, shape, options);
  const Array centre = draw.parameter(0, "loc", any_number);
  const Array width = draw.parameter(1, "the scale", not_negative);
  return draw.floats(centre + width * standard(draw.open_unit()));
}

}  // namespace

Array laplace(const Operand& loc, const Operand& scale, const Shape& shape,
              const Options& options) {
  return located("random.laplace", loc, scale, shape, options,
                 [](const Array& u) { return copysign(log(2 * minimum(u, 1 - u)), u - 0.5); });
}

Array logistic(const Operand& loc, const Operand& scale, const Shape& shape,
               const Options& options) {
  return located("random.logistic", loc, scale, shape, options,
                 [](const Array& u) { return log(u / (1 - u)); });
}

Array gumbel(const Operand& loc, const Operand& scale, const Shape& shape, const Options& options) {
  return located("random.gumbel", loc, scale, shape, options,
                 [](const Array& u) { return -log(-log(u)); });
}

Array weibull(const Operand& a, const Shape& shape, const Options& options) {
  const Draw draw("random.weibull", {a}, shape, options);
  const Array power = 1 / draw.parameter(0, "a", above_zero);
  return draw.floats(pow(-log(draw.open_unit()), power));
}

Array geometric(const Operand& p, const Shape& shape, const Options& options) {
  const Draw draw("random.geometric", {p}, shape, options);
  const Array chance = draw.parameter(0, "p", {above_zero.least, 1, "above 0, and at most 1"});
  return draw.counts(maximum(ceil(log(draw.open_unit()) / log1p(-chance)), 1));
}

Array gamma(const Operand& k, const Operand& scale, const Shape& shape, const Options& options) {
  const Draw draw("random.gamma", {k, scale}, shape, options);
  const Array form = draw.fixed(0, "the shape", not_negative);
  const Array width = draw.parameter(1, "the scale", not_negative);
  return draw.floats(width * exp(draw_gamma(draw.keys(), form).logarithm));
}

Array beta(const Operand& a, const Operand& b, const Shape& shape, const Options& options) {
  const Draw draw("random.beta", {a, b}, shape, options);
  const Array first = draw.fixed(0, "a", above_zero);
  const Array second = draw.fixed(1, "b", above_zero);
  const Array keys = draw.keys(2);
  return draw.floats(
      sigmoid(draw_gamma(keys(0), first).logarithm - draw_gamma(keys(1), second).logarithm));
}

Array chisquare(const Operand& df, const Shape& shape, const Options& options) {
  const Draw draw("random.chisquare", {df}, shape, options);
  const Array half = draw.fixed(0, "df", above_zero) / 2;
  return draw.floats(2 * exp(draw_gamma(draw.keys(), half).logarithm));
}

Array standard_t(const Operand& df, const Shape& shape, const Options& options) {
  const Draw draw("random.standard_t", {df}, shape, options);
  const Array half = draw.fixed(0, "df", above_zero) / 2;
  const auto [logarithm, gaussian] = draw_gamma(draw.keys(), half);
  return draw.floats(gaussian * sqrt(half) * exp(-0.5 * logarithm));
}

Array poisson(const Operand& lam, const Shape& shape, const Options& options) {
  const Draw draw("random.poisson", {lam}, shape, options);
  const Array mean = dsl::detached(draw.parameter(0, "lam", a_count));
  return draw.counts(draw_poisson(draw.keys(), mean));
}

Array binomial(const Operand& n, const Operand& p, const Shape& shape, const Options& options) {
  const Draw draw("random.binomial", {n, p}, shape, options);
  const Array trials = floor(dsl::detached(draw.parameter(0, "n", a_count)));
  const Array chance = dsl::detached(draw.parameter(1, "p", up_to_one));
  return draw.counts(draw_binomial(draw.keys(), trials, chance));
}

Array dirichlet(const Array& alpha, const Shape& shape, const Options& options) {
  if (alpha.ndim() != 1 || alpha.size() == 0)
    fail<ShapeError>("random.dirichlet: alpha of shape {} is not a list", to_string(alpha.shape()));
  const Draw draw("random.dirichlet", {alpha}, dsl::joined(shape, alpha.size()), options);
  const Array forms = draw.fixed(0, "alpha", not_negative);
  const Array logarithms = draw_gamma(draw.keys(), forms).logarithm;
  return draw.floats(exp(logarithms - logsumexp(logarithms, {-1, true})));
}

Array multivariate_normal(const Array& mean, const Array& cov, const Shape& shape,
                          const Options& options) {
  constexpr std::string_view caller = "random.multivariate_normal";
  if (mean.ndim() != 1 || mean.size() == 0 || cov.shape() != Shape{mean.size(), mean.size()})
    fail<ShapeError>("{}: a mean of shape {} and a covariance of shape {} are not (n,) and (n, n)",
                     caller, to_string(mean.shape()), to_string(cov.shape()));
  dsl::check_ordered(caller, cov);
  const Shape whole = dsl::joined(shape, mean.size());
  const Draw draw(caller, {mean}, whole, options);
  const Array matrix = astype(cov, float64);
  const auto [variances, directions] = linalg::eigh(matrix);
  const Array slack = 1e-6 * max(abs(variances));
  if (dsl::has_values(cov) &&
      (any(variances < -slack) || any(abs(matrix - matrix_transpose(matrix)) > slack)).item<bool>())
    fail<ArgumentError>("{}: the covariance must be symmetric, and have no negative eigenvalue",
                        caller);
  const Array gaussians = normal(0, 1, whole, {float64, options.key, mean.device()});
  return draw.floats(mean +
                     matmul(gaussians * sqrt(maximum(variances, 0)), matrix_transpose(directions)));
}

}  // namespace ingot::random

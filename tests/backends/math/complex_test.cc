// Sweeps the complex functions against std::complex<long double>, which follows C's Annex G.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <complex>
#include <cstdint>
#include <numbers>
#include <random>

#include "tests/backends/math/accuracy.h"

namespace ingot::accuracy {
namespace {

using Complex = std::complex<Exact>;

template <class T>
using Numbers = std::vector<std::complex<T>>;

struct Function {
  const char* name;
  Array (*compute)(const Array& z, const Array& w);
  Complex (*exact)(Complex z, Complex w);
};

#define FUNCTION(name, call, reference)                                            \
  Function {                                                                       \
    #name, [](const Array& z, [[maybe_unused]] const Array& w) { return call; },   \
        [](Complex z, [[maybe_unused]] Complex w) -> Complex { return reference; } \
  }
#define STANDARD(name) FUNCTION(name, name(z), std::name(z))

constexpr Function standard_functions[] = {
    STANDARD(sqrt), STANDARD(exp),  STANDARD(log),   STANDARD(sin),   STANDARD(cos),
    STANDARD(tan),  STANDARD(asin), STANDARD(acos),  STANDARD(atan),  STANDARD(sinh),
    STANDARD(cosh), STANDARD(tanh), STANDARD(asinh), STANDARD(acosh), STANDARD(atanh),
};

Complex exact_expm1(Complex z) {
  if (std::abs(z) > 0.5) return std::exp(z) - Exact{1};
  return Exact{2} * std::exp(z / Exact{2}) * std::sinh(z / Exact{2});
}

Complex exact_log1p(Complex z) {
  if (std::abs(z) > 0.5) return std::log(Exact{1} + z);
  return Exact{2} * std::atanh(z / (Exact{2} + z));
}

constexpr Function wide_functions[] = {
    FUNCTION(divide, z / w, z / w),
    FUNCTION(reciprocal, reciprocal(z), Exact{1} / z),
    FUNCTION(rsqrt, rsqrt(z), Exact{1} / std::sqrt(z)),
    FUNCTION(sign, sign(z), z / std::abs(z)),
    FUNCTION(abs, astype(abs(z), z.dtype()), std::abs(z)),
    FUNCTION(log2, log2(z), std::log(z) / std::numbers::ln2_v<Exact>),
    FUNCTION(log10, log10(z), std::log10(z)),
    FUNCTION(log1p, log1p(z), exact_log1p(z)),
    FUNCTION(expm1, expm1(z), exact_expm1(z)),
};

/// These overflow early, or have errors that grow with their arguments.
constexpr Function moderate_functions[] = {
    FUNCTION(multiply, z* w, z* w),
    FUNCTION(square, square(z), z* z),
    FUNCTION(exp2, exp2(z), std::exp(z* std::numbers::ln2_v<Exact>)),
    FUNCTION(pow, pow(z, w), std::pow(z, w)),
};

/// Numbers with parts of every size up to 2^`highest`, some near the unit circle and some near 1.
template <class T>
Numbers<T> random_numbers(std::uint64_t seed, int lowest, int highest) {
  std::mt19937_64 random(seed);
  const auto spread = [&](int low, int high) {
    const Exact unit = std::ldexp(static_cast<Exact>(static_cast<std::int64_t>(random())), -63);
    return std::ldexp(unit, low + static_cast<int>(random() % (high - low + 1)));
  };
  const auto part = [&] {
    if (random() % 4 == 0) return spread(lowest, highest);
    return spread(std::max(lowest, -10), std::min(highest, 10));
  };
  Numbers<T> numbers;
  while (numbers.size() < 4000) {
    numbers.emplace_back(Complex{part(), part()});
    numbers.emplace_back(Complex{part(), part()});
    numbers.emplace_back(std::polar(1 + spread(-30, -1), spread(2, 2)));
    numbers.emplace_back(Complex{1 + spread(-20, -1), spread(lowest, 0)});
  }
  return numbers;
}

template <class T>
Numbers<T> widest_numbers(std::uint64_t seed) {
  using Limits = std::numeric_limits<T>;
  return random_numbers<T>(seed, Limits::min_exponent - 10, Limits::max_exponent - 1);
}

/// Every pairing of zeros, points on the branch cuts, the ends of the range, infinities and NaN.
template <class T>
Numbers<T> special_numbers() {
  using Limits = std::numeric_limits<T>;
  const T sizes[] = {0,
                     0.5,
                     1,
                     2,
                     std::log(Limits::max()) + T{0.25},
                     Limits::min(),
                     Limits::max(),
                     Limits::infinity(),
                     Limits::quiet_NaN()};
  Numbers<T> numbers;
  for (const T x : sizes) {
    for (const T y : sizes) numbers.insert(numbers.end(), {{x, y}, {-x, y}, {x, -y}, {-x, -y}});
  }
  return numbers;
}

using Measure = double (*)(Complex z, Complex result, Complex exact, Format format);

/// The error of each part in its own last place.
double part_error(Complex z, Complex result, Complex exact, Format format) {
  // C leaves some signs open beside a NaN, and where the angle is infinite.
  const bool open = std::isnan(z.real() + z.imag() + exact.real() + exact.imag()) ||
                    (std::isinf(z.real()) && std::isinf(z.imag()));
  const auto error = [&](Exact part, Exact exact_part) {
    if (open && (exact_part == 0 || std::isinf(exact_part) || std::isnan(z.real() * z.imag()))) {
      part = std::copysign(part, exact_part);
    }
    return ulp_error(part, exact_part, exact_part, format);
  };
  return std::max(error(result.real(), exact.real()), error(result.imag(), exact.imag()));
}

/// The error of each part in the last place of the modulus.
double norm_error(Complex /*z*/, Complex result, Complex exact, Format format) {
  return std::max(ulp_error(result.real(), exact.real(), std::abs(exact), format),
                  ulp_error(result.imag(), exact.imag(), std::abs(exact), format));
}

template <class T>
void check(const Function& function, const Numbers<T>& z, const Numbers<T>& w, Measure measure,
           double bound) {
  const auto results = function.compute(array(z), array(w)).template to_vector<std::complex<T>>();
  Worst worst;
  for (std::size_t i = 0; i < z.size(); ++i) {
    worst.note(measure(z[i], results[i], function.exact(z[i], w[i]), format_of(dtype_of<T>)), i);
  }
  const auto text = [](auto number) {
    return fmt::format("({}, {})", number.real(), number.imag());
  };
  const std::size_t i = worst.index;
  INFO(fmt::format("{} {}: {:.3f} ulp at {} {}, which gives {} for {}", function.name,
                   to_string(dtype_of<std::complex<T>>), worst.error, text(z[i]), text(w[i]),
                   text(results[i]), text(function.exact(z[i], w[i]))));
  CHECK(worst.error <= bound);
}

TEST_CASE_TEMPLATE("C's complex functions have its special values and cuts", T, float, double) {
  const Numbers<T> z = special_numbers<T>();
  for (const Function& function : standard_functions) check(function, z, z, part_error, 8);
}

TEST_CASE_TEMPLATE("complex functions are accurate over the whole range", T, float, double) {
  const Numbers<T> z = widest_numbers<T>(1);
  const Numbers<T> w = widest_numbers<T>(2);
  for (const Function& function : standard_functions) check(function, z, w, norm_error, 8);
  for (const Function& function : wide_functions) check(function, z, w, norm_error, 8);
}

TEST_CASE_TEMPLATE("complex products and powers are accurate near 1", T, float, double) {
  const Numbers<T> z = random_numbers<T>(3, -1, 1);
  const Numbers<T> w = random_numbers<T>(4, -1, 1);
  for (const Function& function : moderate_functions) check(function, z, w, norm_error, 16);
}

TEST_CASE_TEMPLATE("complex division handles zeros, infinities and extremes", T, float, double) {
  const T infinity = std::numeric_limits<T>::infinity();
  const T huge = std::numeric_limits<T>::max();
  const T tiny = std::numeric_limits<T>::denorm_min();
  const Numbers<T> z = {{1, -2}, {1, 2}, {infinity, infinity}, {huge, huge}, {3 * tiny, tiny}};
  const Numbers<T> w = {{0, 0}, {infinity, infinity}, {2, 0}, {huge, huge}, {tiny, tiny}};
  const Numbers<T> quotients = {
      {infinity, -infinity}, {0, 0}, {infinity, infinity}, {1, 0}, {2, -1}};
  CHECK((array(z) / array(w)).template to_vector<std::complex<T>>() == quotients);
}

TEST_CASE("complex powers of zero and to zero") {
  const Numbers<double> base = {{0, 0}, {0, 0}, {0, 0}, {std::nan(""), 1}};
  const Numbers<double> power = {{0, 0}, {2.5, 0}, {1, 1}, {0, 0}};
  CHECK(pow(array(base), array(power)).to_vector<std::complex<double>>() ==
        Numbers<double>{1, 0, 0, 1});
}

TEST_CASE("complex predicates look at both parts") {
  const double infinity = std::numeric_limits<double>::infinity();
  const Array z = array(Numbers<double>{{1, 2}, {1, infinity}, {std::nan(""), 2}, {1, 3}});
  const std::complex<double> first = {1, 2};
  CHECK(isfinite(z).to_vector<bool>() == std::vector{true, false, false, true});
  CHECK(isinf(z).to_vector<bool>() == std::vector{false, true, false, false});
  CHECK(isnan(z).to_vector<bool>() == std::vector{false, false, true, false});
  CHECK((z == first).to_vector<bool>() == std::vector{true, false, false, false});
  CHECK((z != first).to_vector<bool>() == std::vector{false, true, true, true});
}

TEST_CASE("complex sums, signs and rounding work part by part") {
  using Number = std::complex<float>;
  const Array z = array({Number{2.5, -3.5}});
  CHECK((z + Number{1, 2}).item<Number>() == Number{3.5, -1.5});
  CHECK((z - Number{1, 2}).item<Number>() == Number{1.5, -5.5});
  CHECK((+z).item<Number>() == Number{2.5, -3.5});
  CHECK((-z).item<Number>() == Number{-2.5, 3.5});
  CHECK(conj(z).item<Number>() == Number{2.5, 3.5});
  CHECK(round(z).item<Number>() == Number{2, -4});
  CHECK(sign(z * 0).item<Number>() == Number{0, 0});
  const auto zero = sign(-(z - z)).item<Number>();
  CHECK_FALSE((std::signbit(zero.real()) || std::signbit(zero.imag())));
}

}  // namespace
}  // namespace ingot::accuracy

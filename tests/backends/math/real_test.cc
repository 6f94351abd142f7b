// Sweeps each real math function against long double. INGOT_SWEEP_SIZE makes the sweeps denser, and
// doctest's --success prints every maximum.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <numbers>
#include <random>
#include <string>

#include "tests/backends/math/accuracy.h"
#include "tests/support/devices.h"

namespace ingot::accuracy {
namespace {

struct Function {
  const char* name;
  Array (*compute)(const Array& x, const Array& y);
  Exact (*exact)(Exact x, Exact y);
  double bound = 2;
  /// The size whose last place is the unit of error, if not the result's.
  Exact (*scale)(Exact x, Exact y) = nullptr;
};

Exact exact_sigmoid(Exact x) { return 1 / (1 + std::exp(-x)); }
Exact exact_rsqrt(Exact x) { return 1 / std::sqrt(x); }

Exact exact_remainder(Exact x, Exact y) {
  const Exact rest = std::fmod(x, y);
  if (rest == 0) return std::copysign(Exact{0}, y);
  return (rest < 0) == (y < 0) ? rest : rest + y;
}

Exact exact_logaddexp(Exact x, Exact y) {
  if (x == y) return x + std::numbers::ln2_v<Exact>;
  return std::max(x, y) + std::log1p(std::exp(-std::abs(x - y)));
}

#define UNARY_AGAINST(name, reference)                           \
  Function {                                                     \
    #name, [](const Array& x, const Array&) { return name(x); }, \
        [](Exact x, Exact) { return reference(x); }              \
  }
#define UNARY(name) UNARY_AGAINST(name, std::name)
#define BINARY(name) #name, [](const Array& x, const Array& y) { return name(x, y); }

// clang-format off
constexpr Function unary_functions[] = {
    UNARY(exp),  UNARY(exp2),  UNARY(expm1),  UNARY(log),   UNARY(log1p), UNARY(log2), UNARY(log10),
    UNARY(sin),  UNARY(cos),   UNARY(tan),    UNARY(asin),  UNARY(acos),  UNARY(atan),
    UNARY(sinh), UNARY(cosh),  UNARY(tanh),   UNARY(asinh), UNARY(acosh), UNARY(atanh),
    UNARY(erf),  UNARY(erfc),  UNARY(lgamma), UNARY(cbrt),
    UNARY_AGAINST(sigmoid, exact_sigmoid), UNARY_AGAINST(rsqrt, exact_rsqrt),
};
// clang-format on

constexpr Function binary_functions[] = {
    {BINARY(atan2), [](Exact x, Exact y) { return std::atan2(x, y); }},
    {BINARY(hypot), [](Exact x, Exact y) { return std::hypot(x, y); }},
    {BINARY(pow), [](Exact x, Exact y) { return std::pow(x, y); }},
    {BINARY(remainder), exact_remainder, 0.501},
    // The sum cancels where the result is near 0, so there the bound is an absolute one.
    {BINARY(logaddexp), exact_logaddexp, 2,
     [](Exact x, Exact y) { return std::max<Exact>(1, std::abs(exact_logaddexp(x, y))); }},
};

/// The ends of the range, and the places where functions overflow, vanish or change formula.
template <class T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  const T overflow = std::log(Limits::max());
  std::vector<T> values;
  for (const T size : {T{0}, T{0.5}, T{1}, T{2}, T{3}, T{2.5}, T{1e10}, overflow,
                       overflow + std::numbers::ln2_v<T>, std::log(Limits::denorm_min()),
                       T{Limits::max_exponent}, std::sqrt(overflow), Limits::denorm_min(),
                       Limits::min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()}) {
    values.insert(values.end(), {size, -size});
  }
  return values;
}

template <class T>
void append_random(std::vector<T>& values, std::mt19937_64& random) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const std::size_t size = ingot::testing::setting("INGOT_SWEEP_SIZE", 20'000);
  const std::vector<T> special = special_values<T>();
  const auto spread = [&](int lowest, int highest) {
    const double unit = std::ldexp(static_cast<double>(static_cast<std::int64_t>(random())), -63);
    return std::ldexp(unit, lowest + static_cast<int>(random() % (highest - lowest + 1)));
  };
  const auto draw = [&]() -> Exact {
    switch (random() % 8) {
      case 0: return std::bit_cast<T>(static_cast<Bits>(random()));
      case 1: return spread(-60, 60);
      case 2: return spread(3, 10);
      case 3: return special[random() % special.size()] * Exact{1 + spread(-40, -1)};
      case 4: return std::round(spread(0, 44)) * (std::numbers::pi_v<Exact> / 2);
      case 5: return std::round(spread(0, 7)) / 2;
      default: return spread(0, 2);
    }
  };
  while (values.size() < size) values.push_back(static_cast<T>(draw()));
}

template <class T>
void check(const Function& function, const std::vector<T>& x, const std::vector<T>& y,
           double bound) {
  const auto widen = [](T value) { return static_cast<Exact>(+value); };
  std::vector<Exact> exact(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) exact[i] = function.exact(widen(x[i]), widen(y[i]));

  for (const Device device : cpu_devices()) {
    const DeviceScope scope(device);
    const auto results = function.compute(array(x), array(y)).template to_vector<T>();
    Worst worst;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const Exact scale = function.scale ? function.scale(widen(x[i]), widen(y[i])) : exact[i];
      worst.note(ulp_error(widen(results[i]), exact[i], scale, format_of(dtype_of<T>)), i);
    }
    const std::size_t i = worst.index;
    INFO(fmt::format("{} {} {}: {:.3f} ulp at ({}, {}), which gives {} for {}", function.name,
                     to_string(dtype_of<T>), device.name(), worst.error, +x[i], +y[i], +results[i],
                     exact[i]));
    CHECK(worst.error <= bound);
  }
}

TEST_CASE_TEMPLATE("math functions keep their bounds and C's special values", T, float, double) {
  std::vector<T> x;
  std::vector<T> y;
  for (const T first : special_values<T>()) {
    for (const T second : special_values<T>()) {
      x.push_back(first);
      y.push_back(second);
    }
  }
  std::mt19937_64 random(1);
  append_random(x, random);
  append_random(y, random);
  for (const Function& function : unary_functions) check(function, x, x, function.bound);
  for (const Function& function : binary_functions) check(function, x, y, function.bound);
}

TEST_CASE("the bounds hold where the plain formulas break them") {
  check<double>({BINARY(pow), [](Exact x, Exact y) { return std::pow(x, y); }}, {0.5},
                {-1023.999998368169}, 2);
  check<double>(UNARY_AGAINST(sigmoid, exact_sigmoid), {-2.7419466306749922}, {0}, 2);
  check<float>(UNARY_AGAINST(sigmoid, exact_sigmoid), {-2.7487352F}, {0}, 2);
}

TEST_CASE_TEMPLATE("every 16-bit result is all but correctly rounded", T, Float16, BFloat16) {
  std::vector<T> x(1 << 16);
  for (std::size_t i = 0; i < x.size(); ++i) x[i].bits = static_cast<std::uint16_t>(i);
  for (const Function& function : unary_functions) check(function, x, x, 0.501);
}

TEST_CASE_TEMPLATE("fma rounds once", T, float, double) {
  std::mt19937_64 random(2);
  std::vector<T> x;
  std::vector<T> y;
  append_random(x, random);
  append_random(y, random);
  for (const Device device : cpu_devices()) {
    const DeviceScope scope(device);
    const auto results = fma(array(x), array(y), -(array(x) * array(y))).template to_vector<T>();
    Worst worst;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const T exact = std::fma(x[i], y[i], -(x[i] * y[i]));
      worst.note(ulp_error(results[i], exact, exact, format_of(dtype_of<T>)), i);
    }
    CHECK_MESSAGE(worst.error == 0, device.name(), ": ", x[worst.index], " * ", y[worst.index]);
  }
}

TEST_CASE_TEMPLATE("bounded functions reach their limits exactly", T, float, double) {
  const T infinity = std::numeric_limits<T>::infinity();
  for (const Device device : cpu_devices()) {
    const DeviceScope scope(device);
    const Array ends = array<T>({-infinity, -1000, 1000, infinity});
    CHECK(tanh(ends).to_vector<T>() == std::vector<T>{-1, -1, 1, 1});
    CHECK(erf(ends).to_vector<T>() == std::vector<T>{-1, -1, 1, 1});
    CHECK(sigmoid(ends).to_vector<T>() == std::vector<T>{0, 0, 1, 1});
    CHECK(exp(array<T>({-infinity, -1000, 0, 1000})).template to_vector<T>() ==
          std::vector<T>{0, 0, 1, infinity});
    CHECK(cos(array<T>({0, 1e-20})).template to_vector<T>() == std::vector<T>{1, 1});
  }
}

TEST_CASE_TEMPLATE("powers and logarithms of 2 are exact", T, float, double) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> exponents;
  std::vector<T> powers;
  for (int n = Limits::min_exponent - Limits::digits; n < Limits::max_exponent; ++n) {
    exponents.push_back(static_cast<T>(n));
    powers.push_back(std::ldexp(T{1}, n));
  }
  for (const Device device : cpu_devices()) {
    const DeviceScope scope(device);
    CHECK(exp2(array(exponents)).template to_vector<T>() == powers);
    CHECK(pow(2, array(exponents)).template to_vector<T>() == powers);
    CHECK(log2(array(powers)).template to_vector<T>() == exponents);
  }
}

TEST_CASE_TEMPLATE("a result does not depend on its neighbours", T, float, double) {
  std::vector<T> plain(1000);
  for (std::size_t i = 0; i < plain.size(); ++i) plain[i] = static_cast<T>(i + 1) / 401;
  std::vector<T> mixed = plain;
  const std::vector<T> special = special_values<T>();
  for (std::size_t i = 1; i < mixed.size(); i += 2) mixed[i] = special[i / 2 % special.size()];

  for (const Device device : cpu_devices()) {
    const DeviceScope scope(device);
    for (const Function& function : unary_functions) {
      const auto alone = function.compute(array(plain), {}).template to_vector<T>();
      const auto beside = function.compute(array(mixed), {}).template to_vector<T>();
      Worst worst;
      for (std::size_t i = 0; i < plain.size(); i += 2) {
        worst.note(ulp_error(beside[i], alone[i], alone[i], format_of(dtype_of<T>)), i);
      }
      CHECK_MESSAGE(worst.error == 0, device.name(), " ", std::string(function.name));
    }
  }
}

}  // namespace
}  // namespace ingot::accuracy

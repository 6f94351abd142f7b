// Compares a lifted function with the same source compiled natively.
#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <tuple>

#include "tests/support/devices.h"
#include "tests/support/values.h"

namespace ingot::testing {

struct Trial {
  double tolerance = 0;
  /// Whether floats include infinities, NaNs, halves and extremes.
  bool awkward = false;
};

using Numbers = std::vector<std::complex<long double>>;

template <class T>
T draw(std::mt19937_64& random, bool awkward) {
  if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(random() % 6);
  } else if constexpr (std::is_same_v<T, bool>) {
    return random() % 2 == 0;
  } else if constexpr (std::is_unsigned_v<T>) {
    return static_cast<T>(random() >> random() % 40);
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<int>(random() % 141) - 50);
  } else if constexpr (std::is_floating_point_v<T>) {
    using Limits = std::numeric_limits<T>;
    constexpr T special[] = {0,
                             0.5,
                             1,
                             1.5,
                             2.5,
                             3,
                             Limits::infinity(),
                             Limits::quiet_NaN(),
                             Limits::max(),
                             Limits::min() / 3};
    if (awkward && random() % 2 == 0)
      return special[random() % std::size(special)] * (random() % 2 == 0 ? 1 : -1);
    return std::uniform_real_distribution<T>(-4, 4)(random) / (random() % 2 == 0 ? 1 : 3);
  } else {
    const auto re = draw<typename T::value_type>(random, awkward);
    return {re, draw<typename T::value_type>(random, awkward)};
  }
}

template <class T>
void flatten(const T& result, Numbers& numbers) {
  if constexpr (std::is_arithmetic_v<T> || requires { result.imag(); }) {
    numbers.emplace_back(result);
  } else if constexpr (requires { typename std::tuple_size<T>::type; }) {
    std::apply([&](const auto&... each) { (flatten(each, numbers), ...); }, result);
  } else {
    const auto& [first, second] = result;
    flatten(std::tie(first, second), numbers);
  }
}

template <class T>
Array column_of(const T* values, std::size_t count) {
  if constexpr (std::is_enum_v<T>) {
    return array(values, count, dtype_of<std::underlying_type_t<T>>);
  } else {
    return array(values, count, dtype_of<T>);
  }
}

/// `expected` has a row for each element, with a number for each result.
void check_rows(const Function& lifted, const std::vector<Array>& arguments,
                const std::vector<Numbers>& expected, double tolerance);

template <class Result, class... Parameters>
void check_agrees(const Function& lifted, Result (*native)(Parameters...),
                  const Trial& trial = {}) {
  constexpr std::size_t most = 403;
  const std::size_t count = is_simulated() ? 67 : most;
  std::mt19937_64 random(1);
  std::tuple<std::array<Parameters, most>...> columns;
  std::apply(
      [&](auto&... column) {
        std::vector<Numbers> expected(count);
        for (std::size_t k = 0; k < count; ++k) {
          ((column[k] = draw<Parameters>(random, trial.awkward)), ...);
          flatten(native(column[k]...), expected[k]);
        }
        check_rows(lifted, {column_of(column.data(), count)...}, expected, trial.tolerance);
      },
      columns);
}

}  // namespace ingot::testing

#include "tests/support/values.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "jit/support/types.h"

namespace ingot::testing {
namespace {

using Random = std::mt19937_64;

template <class T>
T draw(Random& random, bool awkward) {
  const bool odd_one = awkward && random() % 4 == 0;
  if constexpr (std::is_same_v<T, bool>) {
    return random() % 2 == 0;
  } else if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    const std::array<T, 6> extremes = {
        0, T(-1), Limits::min(), Limits::max(), T(random()), T(random() >> random() % 64)};
    return odd_one ? extremes[random() % extremes.size()]
                   : T(random() % 41 - (Limits::is_signed ? 20 : 0));
  } else if constexpr (requires { typename T::value_type; }) {
    const auto re = draw<typename T::value_type>(random, awkward);
    return {re, draw<typename T::value_type>(random, awkward)};
  } else {
    constexpr std::array extremes = {0.0,      -0.0,      1.0,         -1.0,   0.5,    2.5,
                                     HUGE_VAL, -HUGE_VAL, double{NAN}, 1e-7,   -1e-41, 1e-310,
                                     65520.0,  0x1p31,    -0x1p63,     0x1p64, 3e38,   1e300};
    return T(odd_one ? extremes[random() % extremes.size()] : std::ldexp(random() >> 11, -49) - 8);
  }
}

bool is_close(long double got, long double want, long double allowed) {
  if (std::isnan(got) || std::isnan(want)) return std::isnan(got) && std::isnan(want);
  if (allowed == 0) return got == want && std::signbit(got) == std::signbit(want);
  return got == want || (std::isfinite(want) && std::abs(got - want) <= allowed);
}

std::string text_of(std::complex<long double> value) {
  return value.imag() == 0 ? fmt::format("{}", value.real())
                           : fmt::format("{}{:+}j", value.real(), value.imag());
}

}  // namespace

Array sample(const Shape& shape, DType dtype, std::uint64_t seed, bool awkward) {
  Random random(seed);
  std::size_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return jit::visit_type(dtype, [&]<class T>(T /*type*/) {
    std::vector<T> values;
    values.reserve(count);
    while (values.size() < count) values.push_back(draw<T>(random, awkward));
    return array(values, shape);
  });
}

std::vector<std::complex<long double>> elements(const Array& x) {
  std::vector<std::complex<long double>> result;
  jit::visit_type(x.dtype(), [&]<class T>(T /*type*/) {
    for (const T value : x.to_vector<T>()) result.emplace_back(value);
  });
  return result;
}

std::string difference(const Array& got, const Array& want, double tolerance) {
  if (got.dtype() != want.dtype() || got.shape() != want.shape()) {
    return fmt::format("got {}{}, want {}{}", to_string(got.dtype()), to_string(got.shape()),
                       to_string(want.dtype()), to_string(want.shape()));
  }
  const auto ours = elements(got);
  const auto theirs = elements(want);
  for (std::size_t k = 0; k < ours.size(); ++k) {
    const long double allowed = tolerance == 0 ? 0 : tolerance * (std::abs(theirs[k]) + 1);
    if (!is_close(ours[k].real(), theirs[k].real(), allowed) ||
        !is_close(ours[k].imag(), theirs[k].imag(), allowed)) {
      return fmt::format("element {} of {}{}: got {}, want {}", k, to_string(got.dtype()),
                         to_string(got.shape()), text_of(ours[k]), text_of(theirs[k]));
    }
  }
  return "";
}

std::string difference_from_reference(const std::function<Array()>& build, double tolerance) {
  const Array got = build();
  const DeviceScope scope(Device("reference"));
  return difference(got, build(), tolerance);
}

void check_all_agree(const std::function<std::vector<Array>()>& build) {
  const std::vector<Array> got = build();
  eval(got);
  const DeviceScope scope(Device("reference"));
  const std::vector<Array> want = build();
  for (std::size_t k = 0; k < got.size(); ++k) {
    INFO("array ", k);
    CHECK_SAME(got[k], want[k]);
  }
}

void check_pairs(std::initializer_list<std::pair<Array, Array>> pairs) {
  std::vector<Array> arrays;
  for (const auto& [got, want] : pairs) arrays.insert(arrays.end(), {got, want});
  eval(arrays);
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    INFO("pair ", k);
    CHECK_SAME(arrays[2 * k], arrays[2 * k + 1]);
  }
}

std::int64_t launches_for(const std::vector<Array>& arrays) {
  const std::int64_t before = stats().launches;
  eval(arrays);
  return stats().launches - before;
}

}  // namespace ingot::testing

// Derivatives of functions of arrays. They are ordinary pending arrays, which fuse and can be
// differentiated again. See docs/gradients.md.
//
// `f` takes floating arrays, one by one or as a vector, and what it captures is constant.
#pragma once

#include <ingot/array.h>
#include <ingot/callable.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>
#include <vector>

namespace ingot {

/// The same values, as a constant.
Array stop_gradient(const Array& x);

struct VjpResult {
  std::vector<Array> values;
  /// From a cotangent for each value to one for each argument. It keeps what `f` computed.
  std::function<std::vector<Array>(const std::vector<Array>& cotangents)> pullback;
};

struct JvpResult {
  std::vector<Array> values;
  std::vector<Array> tangents;
};

template <class Gradient>
struct ValueAndGrad {
  Array value;
  Gradient gradient;
};

namespace detail {

VjpResult vjp(const ArrayFunction& f, const std::vector<Array>& arguments);
JvpResult jvp(const ArrayFunction& f, const std::vector<Array>& arguments,
              const std::vector<Array>& tangents);
ValueAndGrad<std::vector<Array>> value_and_grad(const ArrayFunction& f,
                                                const std::vector<Array>& arguments);

template <class F, bool with_value>
struct Differentiated {
  F f;

  [[nodiscard]] auto operator()(const std::vector<Array>& arguments) const {
    ValueAndGrad result = detail::value_and_grad(array_function(f), arguments);
    return finish(result.value, std::move(result.gradient));
  }

  template <std::same_as<Array>... Others>
  [[nodiscard]] auto operator()(const Array& first, const Others&... others) const {
    ValueAndGrad result = detail::value_and_grad(array_function(f), {first, others...});
    std::array<Array, 1 + sizeof...(others)> each;
    std::ranges::move(result.gradient, each.begin());
    if constexpr (sizeof...(others) == 0) {
      return finish(result.value, each[0]);
    } else {
      return finish(result.value, each);
    }
  }

  template <class Gradient>
  static auto finish(const Array& value, Gradient gradient) {
    if constexpr (with_value) {
      return ValueAndGrad<Gradient>{value, std::move(gradient)};
    } else {
      return gradient;
    }
  }
};

}  // namespace detail

/// The gradient of a function that gives one real number, as a function of the same arguments. It
/// gives an array for one array, a `std::array` for several, and a vector for a vector.
template <class F>
[[nodiscard]] detail::Differentiated<F, false> grad(F f) {
  return {std::move(f)};
}

/// The same in a `ValueAndGrad`, from one call of `f`.
template <class F>
[[nodiscard]] detail::Differentiated<F, true> value_and_grad(F f) {
  return {std::move(f)};
}

/// Reverse mode. `f` gives an array, or a tuple, pair or vector of them.
template <class F>
[[nodiscard]] VjpResult vjp(F f, const std::vector<Array>& arguments) {
  return detail::vjp(detail::array_function(std::move(f)), arguments);
}

/// Forward mode: how the values change as the arguments move along the tangents.
template <class F>
[[nodiscard]] JvpResult jvp(F f, const std::vector<Array>& arguments,
                            const std::vector<Array>& tangents) {
  return detail::jvp(detail::array_function(std::move(f)), arguments, tangents);
}

}  // namespace ingot

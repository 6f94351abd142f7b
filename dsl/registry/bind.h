// Turns a C++ function into the body of a `Callable`.
#pragma once

#include <type_traits>
#include <utility>
#include <vector>

#include "dsl/dynamic/callable.h"

namespace ingot::registry {

using dynamic::Call;
using dynamic::Callable;
using dynamic::Value;

/// A struct of arrays becomes a tuple.
template <class Result>
Value to_value(Result&& result) {
  if constexpr (std::is_convertible_v<Result, Value>) {
    return Value(std::forward<Result>(result));
  } else if constexpr (std::is_same_v<Result, sparse::Csr>) {
    return result.parts();
  } else if constexpr (sizeof(Result) == 2 * sizeof(Array)) {
    const auto& [first, second] = result;
    return std::vector{first, second};
  } else if constexpr (sizeof(Result) == 3 * sizeof(Array)) {
    const auto& [first, second, third] = result;
    return std::vector{first, second, third};
  } else {
    const auto& [first, second, third, fourth] = result;
    return std::vector{first, second, third, fourth};
  }
}

/// The call's argument as a parameter of this type. If `members` are listed and this is the last
/// parameter, it is a struct of options, which takes them from the arguments that are left.
template <class Parameter, bool is_last, class... Members>
decltype(auto) read_parameter(Call& call, int position, Members... members) {
  if constexpr (is_last && sizeof...(members) > 0) {
    Parameter options;
    ((options.*members = call.get<std::remove_cvref_t<decltype(options.*members)>>(position++)),
     ...);
    return options;
  } else {
    return call.get<Parameter>(position);
  }
}

/// `members` are the function's options, in the order in which its signature lists them.
template <class Result, class... Parameters, class... Members>
Callable::Body body_of(Result (*function)(Parameters...), Members... members) {
  return [=](Call& call) {
    return [&]<std::size_t... k>(std::index_sequence<k...> /*positions*/) {
      // Clang evaluates arguments in order, so the first bad one is the one reported.
      return to_value(
          function(read_parameter<std::remove_cvref_t<Parameters>, k + 1 == sizeof...(k)>(
              call, k, members...)...));
    }(std::index_sequence_for<Parameters...>{});
  };
}

}  // namespace ingot::registry

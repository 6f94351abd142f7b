// Calling a C++ function of any number of arrays, for `compile` and the gradients.
#pragma once

#include <ingot/array.h>

#include <functional>
#include <span>
#include <tuple>
#include <vector>

namespace ingot::detail {

using ArrayFunction = std::function<std::vector<Array>(std::span<const Array> arguments)>;

[[noreturn]] void refuse_argument_count(std::size_t given);

template <class Result>
std::vector<Array> as_results(const Result& result) {
  if constexpr (std::is_same_v<Result, Array>) {
    return {result};
  } else if constexpr (std::is_same_v<Result, std::vector<Array>>) {
    return result;
  } else {
    return std::apply([](const auto&... each) { return std::vector<Array>{each...}; }, result);
  }
}

/// Calls `f` with as many arrays as there are, if it takes that many.
template <class F, class... Taken>
std::vector<Array> spread(F& f, std::span<const Array> arguments, const Taken&... taken) {
  if constexpr (std::is_invocable_v<F&, const Taken&...>) {
    if (arguments.size() == sizeof...(taken)) return as_results(f(taken...));
  } else if constexpr (sizeof...(taken) < 16) {
    if (arguments.size() > sizeof...(taken))
      return spread(f, arguments, taken..., arguments[sizeof...(taken)]);
  }
  refuse_argument_count(arguments.size());
}

/// Braces fit a vector, and leave a generic lambda alone.
template <class F>
concept TakesVector = requires(F& f) { f({Array(), Array()}); };

/// `f` takes up to 16 arrays, or a vector of them.
template <class F>
ArrayFunction array_function(F f) {
  return [f = std::move(f)](std::span<const Array> arguments) mutable {
    if constexpr (TakesVector<F>) {
      return as_results(f({arguments.begin(), arguments.end()}));
    } else {
      return spread(f, arguments);
    }
  };
}

}  // namespace ingot::detail

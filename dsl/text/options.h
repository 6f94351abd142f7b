// Reading the options that several families of functions take.
#pragma once

#include <ingot/manipulation.h>

#include <initializer_list>
#include <optional>
#include <variant>
#include <vector>

#include "dsl/text/value.h"
#include "jit/fail.h"

namespace ingot::text {

/// Makes a function's parameters out of the fields of its options.
template <auto function, class... Fields>
Array with_options(const Array& x, const Fields&... fields) {
  return function(x, {fields...});
}

/// Makes a pair out of the two fields of a function's result.
template <auto function>
std::vector<Array> as_pair(const Array& x) {
  const auto [first, second] = function(x);
  return {first, second};
}

/// Which of the names a string is.
int position_among(std::string_view parameter, const Value& value,
                   std::initializer_list<std::string_view> names);

/// The enumerator that a string names. `names` are in the enumeration's order.
template <class Enumeration>
Enumeration named(std::string_view parameter, const Value& value,
                  std::initializer_list<std::string_view> names) {
  return static_cast<Enumeration>(position_among(parameter, value, names));
}

/// An integer, or a sequence of them.
Shape to_shape(std::string_view caller, const Value& value);
PadWidths to_widths(const Value& value);

/// An array as it is, or a list on the device of `x`.
Array to_array_beside(const Value& value, const Array& x);
/// The same, but None and numbers stay what they are.
std::optional<std::variant<Scalar, Array>> to_number_or_array(const Value& value, const Array& x);

}  // namespace ingot::text

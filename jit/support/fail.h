// Throwing, with the user's mistakes and Ingot's own bugs kept apart.
#pragma once

#include <fmt/core.h>
#include <ingot/dtype.h>
#include <ingot/error.h>
#include <ingot/shape.h>

#include <string_view>

namespace ingot {

/// Throws an `E` with a formatted message.
template <class E, class... Arguments>
[[noreturn, gnu::cold]] void fail(fmt::format_string<Arguments...> format,
                                  Arguments&&... arguments) {
  throw E(fmt::vformat(format, fmt::make_format_args(arguments...)));
}

/// Reports a bug in Ingot unless `condition` holds.
inline void ensure(bool condition, std::string_view expectation) {
  if (!condition) fail<InternalError>("internal error: expected {}", expectation);
}

}  // namespace ingot

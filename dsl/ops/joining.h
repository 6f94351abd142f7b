// `concat` for the operations that are built on it.
#pragma once

#include <ingot/array.h>

#include <span>
#include <string_view>

namespace ingot::dsl {

/// Checks and promotes one or more arrays, and joins them. Errors name `caller`.
Array checked_join(std::string_view caller, std::span<const Array> arrays, std::int64_t axis);

}  // namespace ingot::dsl

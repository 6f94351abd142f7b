// The names that a program starts with: functions, dtypes and constants.
#pragma once

#include <string_view>

#include "dsl/dynamic/spelling.h"
#include "dsl/dynamic/value.h"

namespace ingot::text {

/// The value of a built-in name, or an unbound one.
dynamic::Value find_builtin(std::string_view name);

/// Whether dotted names such as `linalg.solve` begin with this one.
bool is_module(std::string_view name);

void consider_builtins(dynamic::Speller& speller);

/// What to write in place of a name known from Python or NumPy, or nothing.
std::string_view advice_for_name(std::string_view name);

}  // namespace ingot::text

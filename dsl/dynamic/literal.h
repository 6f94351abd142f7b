// The values of number and string tokens, by Python's rules.
#pragma once

#include <string>
#include <string_view>

#include "dsl/dynamic/value.h"

namespace ingot::dynamic {

Value parse_number(std::string_view written);

/// `written` includes its quotes.
std::string parse_string(std::string_view written);

}  // namespace ingot::dynamic

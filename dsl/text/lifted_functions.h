// Lifted C++ functions in the language, and the functions that take them.
#pragma once

#include <ingot/lifted.h>

#include <vector>

#include "dsl/text/function.h"

namespace ingot::text {

/// How a program calls it. Like the lifted code, it is never destroyed.
Function callable(const ingot::Function& lifted);

std::vector<Function> recurrence_functions();

}  // namespace ingot::text

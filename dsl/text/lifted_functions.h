// Lifted C++ functions in the language, and the functions that take them.
#pragma once

#include <ingot/lifted.h>

#include <vector>

#include "dsl/text/function.h"

namespace ingot::text {

/// How a program calls it.
Function callable(const ingot::Function& lifted);

std::vector<Function> recurrence_functions();

}  // namespace ingot::text

// Lifted C++ functions as dynamic values, and the functions that take them.
#pragma once

#include <ingot/lifted.h>

#include "dsl/dynamic/callable.h"

namespace ingot::registry {

/// How a program calls it.
dynamic::Callable callable(const Function& lifted);

}  // namespace ingot::registry

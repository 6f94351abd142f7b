// The language's rows for the functions that work along axes.
#pragma once

#include <vector>

#include "dsl/text/function.h"

namespace ingot::text {

std::vector<Function> reduction_functions();
std::vector<Function> scan_functions();
std::vector<Function> manipulation_functions();
std::vector<Function> grid_functions();

}  // namespace ingot::text

// The library's functions under their names in the language, in one table for each family.
#pragma once

#include <vector>

#include "dsl/text/function.h"

namespace ingot::text {

const std::vector<Function>& functions();

std::vector<Function> indexing_functions();
std::vector<Function> random_functions();

}  // namespace ingot::text

// The language's rows for products, linear algebra, transforms, sorting, counting and signals.
#pragma once

#include <vector>

#include "dsl/text/function.h"

namespace ingot::text {

std::vector<Function> product_functions();
std::vector<Function> linalg_functions();
std::vector<Function> fft_functions();
std::vector<Function> sorting_functions();
std::vector<Function> counting_functions();
std::vector<Function> signal_functions();

}  // namespace ingot::text

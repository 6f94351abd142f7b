// The functions of --functions, which the ingot-lift command lifts.
#pragma once

#include "tools/cli/inputs.h"

namespace ingot::cli {

/// Each is an input of the program, under its own name.
Inputs lift_functions(const Options& options);

}  // namespace ingot::cli

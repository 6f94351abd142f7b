// Runs a program's code, which builds the graph of its results.
#pragma once

#include <ingot/program.h>

#include <span>
#include <vector>

#include "dsl/text/code.h"

namespace ingot::text {

std::vector<Array> interpret(const Code& code, std::span<const Program::Input> inputs);

}  // namespace ingot::text

// Turns the command line's words into a program and its inputs.
#pragma once

#include <ingot/program.h>

#include <cstdint>
#include <cstdio>
#include <vector>

#include "dsl/inspect/dump.h"
#include "tools/cli/options.h"

namespace ingot::cli {

using Inputs = std::vector<Program::Input>;

/// Reads to the end, or until it has `enough` bytes. `name` is for the error if it cannot be read.
std::string read_all(std::FILE* stream, std::string_view name, std::size_t enough = SIZE_MAX);

Program read_program(const Options& options);

/// `functions`, and the inputs on the default device.
Inputs load_inputs(const Options& options, const Inputs& functions);

/// Removes the inputs that are only a type and a shape, and gives those.
std::vector<ExportArgument> take_arguments(Options& options);

/// Stand-ins with the same shapes, types and layouts, and no memory.
Inputs record_inputs(const Options& options, const Inputs& functions, const dsl::Dump& dump);

}  // namespace ingot::cli

// Delivers a command's results: all of them, or after any failure none.
#pragma once

#include <ingot/array.h>

#include <span>
#include <string_view>

#include "tools/cli/options.h"
#include "tools/cli/progress.h"

namespace ingot::cli {

/// Refuses output files that could not be written, before any work is done.
void check_destinations(const Options& options);

/// Refuses results that do not suit the output files. They may still be pending.
void check_results(const Options& options, std::span<const Array> results);

/// Saves the results and `stats` where the options ask for that, and prints `text`.
void deliver(const Options& options, std::span<const Array> results, std::string_view stats,
             std::string_view text, Progress& progress);

/// Writes to standard output, whose reader is free to leave early.
void print(std::string_view text);

}  // namespace ingot::cli

// The `ingot` command. See docs/command-line.md.
#pragma once

#include <string>
#include <vector>

namespace ingot::cli {

/// Takes the arguments after the command's name, and gives the exit status.
int run_command(const std::vector<std::string>& arguments);

}  // namespace ingot::cli

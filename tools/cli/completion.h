// Scripts that teach a shell the command's words.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace ingot::cli {

/// What may stand in one place: one of `choices`, or else as `kind` says.
struct Values {
  enum class Kind { none, files, devices };
  Kind kind = Kind::none;
  std::vector<std::string> choices;
};

struct OptionSyntax {
  /// With its dashes.
  std::string name;
  std::string help;
  bool takes_value;
  Values values;
};

struct CommandSyntax {
  std::string name;
  std::string help;
  std::vector<OptionSyntax> options;
  Values arguments;
};

std::vector<std::string> shell_names();

/// `shell` is one of those. `top` has the options that come before any subcommand.
std::string completion_script(const std::string& shell, const CommandSyntax& top,
                              std::span<const CommandSyntax> commands);

}  // namespace ingot::cli

// What the command line asks for.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "dsl/recording.h"

namespace ingot::cli {

/// A command line that makes no sense, whatever its files hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Command { print, run, bench, dump, devices, cache };

/// `NAME=INPUT`.
struct Binding {
  std::string name;
  std::string input;
};

struct Options {
  Command command = Command::print;
  /// The help, the version or a completion script.
  std::string text;

  std::string program;
  std::optional<std::string> program_file;
  std::vector<Binding> bindings;
  std::vector<std::string> function_files;

  std::vector<std::string> outputs;
  std::optional<std::string> device;
  std::optional<std::string> stats_file;

  std::string cache_action;

  std::string target = "x86";
  dsl::Stage stage = dsl::Stage::source;
};

/// `arguments` leaves out the command's own name.
Options parse_options(std::vector<std::string> arguments);

}  // namespace ingot::cli

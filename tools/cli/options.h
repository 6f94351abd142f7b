// What the command line asks for.
#pragma once

#include <ingot/table.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "dsl/io/dump.h"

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

/// `FILE.safetensors:NAME` or `FILE.csv:NAME`, where the name may be left out.
struct Member {
  std::string path;
  std::optional<std::string> name;
};
std::optional<Member> parse_tensor(const std::string& argument);
std::optional<Member> parse_table(const std::string& argument);

struct Options {
  Command command = Command::print;
  /// The help, the version or a completion script.
  std::string text;

  std::string program;
  std::optional<std::string> program_file;
  std::vector<Binding> bindings;
  std::vector<std::string> function_files;
  bool fast_math = false;
  /// Of the tables that it reads.
  std::optional<std::string> decimal;

  std::vector<std::string> outputs;
  std::optional<std::string> device;
  std::optional<std::string> stats_file;

  std::string cache_action;

  std::string target = "x86";
  dsl::Stage stage = dsl::Stage::source;
  std::optional<std::string> after;
};

TableOptions table_options(const Options& options);

/// `arguments` leaves out the command's own name.
Options parse_options(std::vector<std::string> arguments);

}  // namespace ingot::cli

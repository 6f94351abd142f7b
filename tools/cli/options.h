// What the command line asks for.
#pragma once

#include <ingot/table.h>

#include <ingot/export.h>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "dsl/inspect/dump.h"

namespace ingot::cli {

/// A command line that makes no sense, whatever its files hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

enum class Command { print, run, bench, dump, export_, devices, cache };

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
  bool check = false;
  bool profile = false;
  std::optional<std::int64_t> max_bytes;
  std::optional<double> max_work;
  std::optional<double> max_seconds;

  std::string cache_action;

  std::string target = "x86";
  Stage stage = Stage::source;
  std::optional<std::string> after;

  /// Its target is the one above.
  ExportOptions exported;
};

TableOptions table_options(const Options& options);

/// `arguments` leaves out the command's own name.
Options parse_options(std::vector<std::string> arguments);

}  // namespace ingot::cli

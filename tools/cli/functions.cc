#include "tools/cli/functions.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "dsl/io/file.h"
#include "jit/support/fail.h"

namespace ingot::cli {
namespace {

namespace fs = std::filesystem;

/// Beside this command, once installed or where it was built; or else on the PATH.
std::string find_lifter() {
  std::error_code ignored;
  const fs::path folder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const fs::path& path : {folder / "ingot-lift", folder / "../lift/ingot-lift"}) {
    if (fs::exists(path, ignored)) return path;
  }
  return "ingot-lift";
}

/// Its diagnostics go straight to the user.
std::string lifted_text(const std::string& header) {
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    fail<FileError>("cannot lift '{}': {}", header, std::generic_category().message(errno));
  const io::Stream output(fdopen(ends[0], "r"));
  std::array<std::string, 3> words = {find_lifter(), "--text",
                                      header.starts_with('-') ? "./" + header : header};
  const std::array<char*, 4> arguments = {words[0].data(), words[1].data(), words[2].data(),
                                          nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    fail<FileError>("--functions needs ingot-lift, beside ingot or on the PATH: {}",
                    std::generic_category().message(error));
  }
  std::string text = read_all(output.get(), header);
  int status = 0;
  waitpid(child, &status, 0);
  if (status != 0) fail<ArgumentError>("the functions of '{}' could not be lifted", header);
  return text;
}

}  // namespace

Inputs lift_functions(const Options& options) {
  Inputs functions;
  for (const std::string& header : options.function_files) {
    const std::string all = lifted_text(header);
    for (std::string_view text = all; !text.empty();) {
      const std::size_t length = std::min(text.find("\ningot function "), text.size() - 1) + 1;
      const Function function(text.substr(0, length));
      text.remove_prefix(length);
      const std::string name = function.name();
      if (std::ranges::count(functions, name, &Program::Input::name) +
              std::ranges::count(options.bindings, name, &Binding::name) >
          0) {
        fail<ArgumentError>("'{}' names two things; rename the function in '{}', or the other",
                            name, header);
      }
      functions.push_back({name, function});
    }
  }
  return functions;
}

}  // namespace ingot::cli

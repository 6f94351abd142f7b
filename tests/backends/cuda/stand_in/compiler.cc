#include "tests/backends/cuda/stand_in/compiler.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include <filesystem>
#include <fstream>
#include <future>
#include <iterator>
#include <stdexcept>
#include <vector>

#include "backends/cuda/nvrtc.h"

namespace stand_in {

/// The text of kernel_interface.h and prelude.inc, from the build.
extern const char* prelude;

namespace {

namespace fs = std::filesystem;

constexpr std::string_view command =
    "/usr/lib/llvm-22/bin/clang++ -std=c++17 -O0 -w -fPIC -shared -nostdlib -nostdinc -s "
    "-fuse-ld=lld -Wl,-Bsymbolic,--threads=1 -fno-exceptions -fno-strict-aliasing "
    "-ffp-contract=off -fsanitize=alignment,array-bounds -fsanitize-minimal-runtime "
    "-fno-sanitize-recover=all -fno-sanitize-link-runtime";

fs::path cache_folder() {
  if (const char* folder = std::getenv("INGOT_STAND_IN_CACHE")) return folder;
  if (const char* folder = std::getenv("XDG_CACHE_HOME"))
    return fs::path(folder) / "ingot/stand-in";
  if (const char* home = std::getenv("HOME")) return fs::path(home) / ".cache/ingot/stand-in";
  throw std::runtime_error("set INGOT_STAND_IN_CACHE to a folder for the compiled kernels");
}

fs::path cache_file(std::string_view contents, std::string_view extension) {
  const XXH128_hash_t hash = XXH3_128bits(contents.data(), contents.size());
  const fs::path folder = fs::absolute(cache_folder());
  fs::create_directories(folder);
  return folder / fmt::format("{:016x}{:016x}{}", hash.high64, hash.low64, extension);
}

/// Reads "__global__ void [__launch_bounds__(n)] name(".
void read_heading(const std::string& source, Image& image) {
  const std::size_t start = source.find("__global__");
  if (start == std::string::npos) throw std::runtime_error("the source has no kernel");
  std::size_t open = source.find('(', start);
  if (std::string_view(source).substr(0, open).ends_with("__launch_bounds__")) {
    image.most_threads = std::stoi(source.substr(open + 1, 8));
    open = source.find('(', open + 1);
  }
  const std::size_t name = source.find_last_of(" \n", open) + 1;
  image.kernel = source.substr(name, open - name);
}

/// Clang checks the alignment of an assignment's two sides only if the assignment is not trivial.
std::string with_checked_vectors(std::string source) {
  for (std::size_t at = 0; (at = source.find("struct alignas", at)) != std::string::npos;) {
    at = source.find('{', at);
    source.insert(at, ": stand_in::CheckedAssignment ");
  }
  return source;
}

bool run(std::vector<std::string> words, const fs::path& log) {
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t k = 0; k < words.size(); ++k) arguments[k] = words[k].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), words[0]);
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

fs::path compile_for_host(const std::string& source, const std::string& kernel) {
  const std::string text =
      fmt::format("// {}\n{}\n#line 1 \"kernel.cu\"\n{}\nSTAND_IN_EXPORT({})\n", command, prelude,
                  with_checked_vectors(source), kernel);
  fs::path result = cache_file(text, ".so");
  if (fs::exists(result)) return result;

  const fs::path work = fmt::format("{}.{}", result.string(), gettid());
  fs::create_directory(work);
  std::ofstream(work / "kernel.cc") << text;
  std::istringstream line{std::string(command)};
  std::vector<std::string> words(std::istream_iterator<std::string>(line), {});
  words.insert(words.end(), {work / "kernel.cc", "-o", work / "kernel.so"});
  const bool compiled = run(words, work / "log");
  std::ostringstream log;
  log << std::ifstream(work / "log").rdbuf();
  if (compiled) fs::rename(work / "kernel.so", result);
  fs::remove_all(work);
  if (!compiled) throw std::runtime_error("the stand-in's compiler says:\n" + log.str());
  return result;
}

void check_with_nvrtc(const std::string& source, int architecture) {
  const char* const path = std::getenv("INGOT_TEST_NVRTC");
  if (path == nullptr) return;
  static const auto* const real = new ingot::cuda::Nvrtc({path});
  const fs::path verdict = cache_file(real->name() + source, fmt::format(".sm_{}", architecture));
  if (fs::exists(verdict)) return;
  const std::string cubin =
      real->compile(source, {ingot::cuda::Output::Format::cubin, architecture});
  if (!cubin.starts_with("\177ELF")) throw std::runtime_error("the real NVRTC gave no cubin");
  const std::ofstream accepted(verdict);
}

}  // namespace

void compile(const std::string& source, Image& image) {
  read_heading(source, image);
  auto host =
      std::async(std::launch::async, [&] { return compile_for_host(source, image.kernel); });
  check_with_nvrtc(source, 75);
  check_with_nvrtc(source, 90);
  image.path = host.get();
}

}  // namespace stand_in

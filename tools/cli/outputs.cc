#include "tools/cli/outputs.h"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <filesystem>
#include <list>
#include <set>
#include <system_error>

#include "dsl/io/image.h"
#include "dsl/io/npy.h"
#include "jit/fail.h"

namespace ingot::cli {
namespace {

struct Format {
  std::string_view extension;
  void (*check)(const Array&);
  void (*write)(io::OutputFile&, const Array&);
};

constexpr Format formats[] = {{".npy", io::check_npy, io::write_npy},
                              {".png", io::check_png, io::write_png}};

const Format& format_of(const std::string& path) {
  std::string lower = path;
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  for (const Format& format : formats) {
    if (lower.ends_with(format.extension)) return format;
  }
  fail<UsageError>("-o {}: the name must end in .npy or .png", path);
}

}  // namespace

void check_destinations(const Options& options) {
  std::vector<std::string> paths = options.outputs;
  std::ranges::for_each(paths, format_of);
  if (options.stats_file) paths.push_back(*options.stats_file);
  std::set<std::filesystem::path> seen;
  for (const std::string& path : paths) {
    io::OutputFile::check(path);
    std::error_code error;
    const auto place = std::filesystem::weakly_canonical(std::filesystem::path(".") / path, error);
    if (!error && !seen.insert(place).second) {
      fail<UsageError>("'{}' is named for two outputs", path);
    }
  }
}

void check_results(const Options& options, std::span<const Array> results) {
  if (options.outputs.empty()) return;
  if (options.outputs.size() != results.size()) {
    fail<ArgumentError>("the program has {} result{} for {} -o; give one -o for each result",
                        results.size(), results.size() == 1 ? "" : "s", options.outputs.size());
  }
  for (std::size_t k = 0; k < results.size(); ++k) {
    try {
      format_of(options.outputs[k]).check(results[k]);
    } catch (const Error& error) {
      fail<ArgumentError>("-o {}: {}", options.outputs[k], error.what());
    }
  }
}

void deliver(const Options& options, std::span<const Array> results, std::string_view stats,
             std::string_view text, Progress& progress) {
  std::list<io::OutputFile> files;
  for (std::size_t k = 0; k < options.outputs.size(); ++k) {
    format_of(options.outputs[k]).write(files.emplace_back(options.outputs[k]), results[k]);
    files.back().close();
  }
  progress.clear();
  if (options.stats_file) {
    files.emplace_back(*options.stats_file).write(stats);
    files.back().close();
  }
  print(text);
  for (io::OutputFile& file : files) file.commit();
}

void print(std::string_view text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (written || errno == EPIPE) return;
  fail<FileError>("cannot write to standard output: {}", std::generic_category().message(errno));
}

}  // namespace ingot::cli

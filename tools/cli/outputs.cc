#include "tools/cli/outputs.h"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <filesystem>
#include <list>
#include <map>
#include <set>
#include <system_error>

#include "dsl/io/image.h"
#include "dsl/io/npy.h"
#include "dsl/io/safetensors.h"
#include "dsl/io/table.h"
#include "jit/support/fail.h"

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
  fail<UsageError>("-o {}: the name must end in .npy, .png, .csv, .tsv or .safetensors", path);
}

/// A safetensors file takes several results, and keeps the other arrays that it has.
struct Checkpoint {
  std::map<std::string, Array> arrays;
  std::map<std::string, std::string> metadata;

  explicit Checkpoint(const std::string& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored) ||
        std::filesystem::is_empty(path, ignored))
      return;
    const io::SafetensorsFile old(path);
    arrays = old.read_all({.mapped = true});
    metadata = old.metadata();
  }
};

std::filesystem::path place_of(const std::string& path) {
  std::error_code error;
  const auto place = std::filesystem::weakly_canonical(std::filesystem::path(".") / path, error);
  return error ? std::filesystem::path(path) : place;
}

std::string name_of(const Member& tensor) { return tensor.name.value_or("result"); }

/// A table is replaced whole. One who names columns may think that the others stay.
void refuse_losing_columns(const std::string& path, const Columns& table, const Options& options) {
  std::error_code ignored;
  if (table.names.empty() || !std::filesystem::is_regular_file(path, ignored) ||
      std::filesystem::is_empty(path, ignored))
    return;
  for (const std::string& name : io::column_names(io::InputFile(path), table_options(options))) {
    if (std::ranges::count(table.names, name) == 0)
      fail<FileError>(
          "writing '{}' would lose its column '{}'; name another file, or remove that one", path,
          name);
  }
}

}  // namespace

void check_destinations(const Options& options) {
  std::set<std::pair<std::filesystem::path, std::string>> seen;
  const auto check = [&](const std::string& argument, const std::string& path,
                         const std::string& name) {
    io::OutputFile::check(path);
    if (!seen.emplace(place_of(path), name).second)
      fail<UsageError>("'{}' is named for two outputs", argument);
  };
  for (const std::string& output : options.outputs) {
    if (const std::optional<Member> table = parse_table(output)) {
      check(output, table->path, table->name.value_or(""));
      continue;
    }
    const std::optional<Member> tensor = parse_tensor(output);
    if (!tensor) format_of(output);
    check(output, tensor ? tensor->path : output, tensor ? name_of(*tensor) : "");
  }
  if (options.stats_file) check(*options.stats_file, *options.stats_file, "");
}

void check_results(const Options& options, std::span<const Array> results) {
  if (options.outputs.empty()) return;
  if (options.outputs.size() != results.size()) {
    fail<ArgumentError>("the program has {} result{} for {} -o; give one -o for each result",
                        results.size(), results.size() == 1 ? "" : "s", options.outputs.size());
  }
  for (std::size_t k = 0; k < results.size(); ++k) {
    try {
      (parse_tensor(options.outputs[k])  ? io::check_safetensors
       : parse_table(options.outputs[k]) ? io::check_table
                                         : format_of(options.outputs[k]).check)(results[k]);
    } catch (const Error& error) {
      fail<ArgumentError>("-o {}: {}", options.outputs[k], error.what());
    }
  }
}

void deliver(const Options& options, std::span<const Array> results, std::string_view stats,
             std::string_view text, Progress& progress) {
  std::list<io::OutputFile> files;
  std::map<std::string, Checkpoint> checkpoints;
  std::map<std::string, Columns> tables;
  for (std::size_t k = 0; k < options.outputs.size(); ++k) {
    if (const auto column = parse_table(options.outputs[k])) {
      Columns& table = tables[place_of(column->path)];
      if (column->name) table.names.push_back(*column->name);
      table.arrays.push_back(results[k]);
      continue;
    }
    if (const auto tensor = parse_tensor(options.outputs[k])) {
      Checkpoint& file =
          checkpoints.try_emplace(place_of(tensor->path), tensor->path).first->second;
      file.arrays.insert_or_assign(name_of(*tensor), results[k]);
      continue;
    }
    format_of(options.outputs[k]).write(files.emplace_back(options.outputs[k]), results[k]);
    files.back().close();
  }
  for (const auto& [path, checkpoint] : checkpoints) {
    io::write_safetensors(files.emplace_back(path), checkpoint.arrays, checkpoint.metadata);
    files.back().close();
  }
  for (const auto& [path, table] : tables) {
    refuse_losing_columns(path, table, options);
    io::write_table(files.emplace_back(path), table, io::delimiter_for(path));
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

#include "runtime/execute/disk_cache.h"

#include <ingot/settings.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "jit/support/fail.h"
#include "jit/support/hash.h"
#include "runtime/observe/events.h"
#include "runtime/support/build_id.h"
#include "runtime/support/environment.h"
#include "runtime/support/file.h"
#include "runtime/support/setting.h"

namespace ingot {
namespace runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view format = "ingot kernel 1 ";
constexpr std::size_t digest_length = 32;
constexpr off_t largest_entry = 1 << 30;

std::shared_ptr<const std::string> folder_in(const std::optional<std::string>& root) {
  std::error_code ignored;
  return root && root != "off"
             ? std::make_shared<const std::string>(fs::absolute(*root, ignored) / "kernels")
             : nullptr;
}

std::shared_ptr<const std::string> initial_folder() {
  if (const auto chosen = environment("INGOT_CACHE_DIR")) return folder_in(chosen);
  if (const auto caches = environment("XDG_CACHE_HOME"); caches && caches->starts_with('/'))
    return folder_in(*caches + "/ingot");
  const auto home = environment("HOME");
  return home ? folder_in(*home + "/.cache/ingot") : nullptr;
}

std::shared_ptr<const std::size_t> initial_limit() {
  const auto text = environment("INGOT_CACHE_BYTES");
  if (!text) return std::make_shared<const std::size_t>(256 << 20);
  const auto bytes = whole_number<std::size_t>(*text);
  if (!bytes) fail<ArgumentError>("INGOT_CACHE_BYTES is '{}', but must be a whole number", *text);
  return std::make_shared<const std::size_t>(*bytes);
}

using Folder = Setting<const std::string, initial_folder>;
using Limit = Setting<const std::size_t, initial_limit>;

/// What this process may still write before it measures the folder again.
constinit std::atomic<std::int64_t> allowance = 0;

/// Its entries are run as code, so nobody else may be able to write them.
std::string problem_with(const std::string& folder) {
  struct stat status = {};
  if (stat(folder.c_str(), &status) != 0) return std::generic_category().message(errno);
  if (!S_ISDIR(status.st_mode)) return "it is not a folder";
  if (status.st_uid != geteuid()) return "it belongs to another user";
  return (status.st_mode & (S_IWGRP | S_IWOTH)) != 0 ? "other users can write to it" : "";
}

struct Entry {
  std::string path;
  std::size_t bytes;
  std::pair<std::int64_t, std::int64_t> used;
  /// False for one that is being written, or whose writer died.
  bool is_whole;
};

/// The least recently used first.
std::vector<Entry> entries_in(const std::string& folder) {
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator();
       next.increment(error)) {
    const std::string name = next->path().filename();
    const std::size_t digits = std::min(name.find_first_not_of("0123456789abcdef"), name.size());
    const bool is_ours =
        digits == digest_length && (digits == name.size() || name.ends_with(".part"));
    struct stat status = {};
    if (!is_ours || lstat(next->path().c_str(), &status) != 0) continue;
    entries.push_back({next->path(),
                       static_cast<std::size_t>(status.st_size),
                       {status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                       digits == name.size()});
  }
  std::ranges::sort(entries, {}, &Entry::used);
  return entries;
}

// It leaves a sixteenth free, so that the folder is not listed at every write.
void make_room(const std::string& folder, std::size_t bytes, std::size_t limit) {
  const std::int64_t left = allowance -= static_cast<std::int64_t>(bytes);
  if (left >= 0) return;
  const std::vector<Entry> entries = entries_in(folder);
  std::size_t total = bytes + limit / 16;
  for (const Entry& entry : entries) total += entry.bytes;
  for (auto oldest = entries.begin(); oldest != entries.end() && total > limit; ++oldest) {
    unlink(oldest->path.c_str());
    total -= oldest->bytes;
  }
  allowance = total <= limit ? static_cast<std::int64_t>(limit / 16) : 0;
}

std::string whole_key(const std::string& key) {
  return fmt::format("{} {}\n{}{}", build_id().size(), key.size(), build_id(), key);
}

}  // namespace

std::optional<DiskCache> DiskCache::open() {
  const auto folder = Folder::get();
  if (folder == nullptr || build_id().empty()) return std::nullopt;
  std::error_code ignored;
  if (mkdir(folder->c_str(), 0700) != 0 && errno == ENOENT) {
    fs::create_directories(fs::path(*folder).parent_path(), ignored);
    mkdir(folder->c_str(), 0700);
  }
  const std::string problem = problem_with(*folder);
  if (problem.empty()) return DiskCache(*folder);
  log(LogLevel::warning, fmt::format("the kernel cache {} is not used: {}", *folder, problem));
  return std::nullopt;
}

std::optional<std::string> DiskCache::read(const std::string& key) const {
  const std::string expected = whole_key(key);
  const std::string path = folder_ + "/" + jit::digest(expected);
  const File file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  struct stat status = {};
  if (!file.is_open() || fstat(file.descriptor(), &status) != 0 || status.st_uid != geteuid() ||
      status.st_size > largest_entry)
    return std::nullopt;
  std::string bytes(status.st_size, '\0');
  const bool is_read = pread(file.descriptor(), bytes.data(), bytes.size(), 0) == status.st_size;
  const std::size_t header = std::min(format.size() + digest_length + 1, bytes.size());
  const std::string_view contents = std::string_view(bytes).substr(header);
  if (!is_read || !bytes.starts_with(fmt::format("{}{}\n", format, jit::digest(contents))) ||
      !contents.starts_with(expected)) {
    log(LogLevel::warning,
        fmt::format("{} is damaged or of another version, and will be replaced", path));
    return std::nullopt;
  }
  futimens(file.descriptor(), nullptr);
  return bytes.substr(header + expected.size());
}

void DiskCache::write(const std::string& key, const std::string& image) const {
  const std::string full = whole_key(key);
  const std::string bytes =
      fmt::format("{}{}\n{}{}", format, jit::digest(full + image), full, image);
  const std::size_t limit = *Limit::get();
  if (bytes.size() > limit) return;
  make_room(folder_, bytes.size(), limit);
  const std::string path = folder_ + "/" + jit::digest(full);
  const std::string part = fmt::format("{}.{}.part", path, gettid());
  if (File(part, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0600).write(bytes) &&
      rename(part.c_str(), path.c_str()) == 0)
    return;
  log(LogLevel::warning,
      fmt::format("cannot write {}: {}", path, std::generic_category().message(errno)));
  unlink(part.c_str());
}

}  // namespace runtime

void set_cache_dir(const std::optional<std::string>& folder) {
  if (folder == "")
    fail<ArgumentError>("set_cache_dir: the name is empty; std::nullopt turns the cache off");
  runtime::Folder::set(runtime::folder_in(folder));
  runtime::allowance = 0;
}

void set_cache_limit(std::size_t bytes) {
  runtime::Limit::set(std::make_shared<const std::size_t>(bytes));
  runtime::allowance = 0;
}

CacheInfo cache_info() {
  CacheInfo info = {.folder = {}, .limit = *runtime::Limit::get(), .problem = {}};
  const auto folder = runtime::Folder::get();
  if (folder == nullptr) return info;
  info.folder = *folder;
  if (access(folder->c_str(), F_OK) == 0) info.problem = runtime::problem_with(*folder);
  for (const runtime::Entry& entry : runtime::entries_in(*folder)) {
    info.kernels += entry.is_whole;
    info.bytes += entry.bytes;
  }
  return info;
}

void clear_cache() {
  const auto folder = runtime::Folder::get();
  if (folder == nullptr) return;
  for (const runtime::Entry& entry : runtime::entries_in(*folder)) {
    if (unlink(entry.path.c_str()) == 0 || errno == ENOENT) continue;
    fail<FileError>("cannot remove '{}': {}", entry.path, std::generic_category().message(errno));
  }
}

}  // namespace ingot

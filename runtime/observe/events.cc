#include "runtime/observe/events.h"

#include <filesystem>

#include "jit/support/fail.h"
#include "runtime/support/environment.h"
#include "runtime/support/file.h"
#include "runtime/support/setting.h"

namespace ingot {
namespace runtime {

/// Each event overwrites the closing bracket, so the file is whole whenever the process ends.
class TraceFile {
 public:
  TraceFile(std::string_view origin, const std::string& path)
      : file_(path, O_WRONLY | O_CREAT | O_TRUNC) {
    if (file_.write("[\n]\n")) return;
    fail<FileError>("{}: cannot write '{}': {}", origin, path,
                    std::generic_category().message(errno));
  }

  void add(const std::string& event) {
    if (fork_depth() != fork_depth_) return;
    const std::scoped_lock lock(mutex_);
    const std::string text = (end_ == 1 ? "\n" : ",\n") + event;
    if (file_.write(text + "\n]\n", end_)) end_ += std::ssize(text);
  }

 private:
  File file_;
  BriefMutex mutex_;
  off_t end_ = 1;
  int fork_depth_ = fork_depth();
};

namespace {

using Callback = std::function<void(LogLevel, std::string_view)>;

std::shared_ptr<const std::string> dump_folder(std::string_view origin,
                                               const std::optional<std::string>& path) {
  if (!path) return nullptr;
  std::error_code error;
  std::filesystem::create_directories(*path, error);
  if (error) fail<FileError>("{}: cannot make the folder '{}': {}", origin, *path, error.message());
  return std::make_shared<const std::string>(std::filesystem::absolute(*path));
}

std::shared_ptr<const std::string> initial_dump_folder() {
  return dump_folder("INGOT_DUMP", environment("INGOT_DUMP"));
}

std::shared_ptr<TraceFile> initial_trace_file() {
  // Threads that come together must not each empty the file.
  static const auto* const file = [] {
    const std::optional<std::string> path = environment("INGOT_TRACE");
    return new std::shared_ptr(path ? std::make_shared<TraceFile>("INGOT_TRACE", *path) : nullptr);
  }();
  return *file;
}

std::shared_ptr<const bool> flag(bool enabled) {
  return enabled ? std::make_shared<const bool>(true) : nullptr;
}

std::shared_ptr<const bool> initial_perf_map() {
  const std::string value = environment("INGOT_PERF_MAP").value_or("0");
  if (value != "0" && value != "1")
    fail<ArgumentError>("INGOT_PERF_MAP is '{}', but must be 0 or 1", value);
  return flag(value == "1");
}

using DumpFolder = Setting<const std::string, initial_dump_folder>;
using Tracing = Setting<TraceFile, initial_trace_file>;
using PerfMap = Setting<const bool, initial_perf_map>;
using Logging = Setting<const Callback, nothing<const Callback>>;

}  // namespace

void log(LogLevel level, std::string_view message) {
  if (const auto callback = Logging::get()) (*callback)(level, message);
}

void dump(const std::string& file_name, const std::function<std::string()>& source) {
  const auto folder = DumpFolder::get();
  if (folder == nullptr ||
      File(*folder + "/" + file_name, O_WRONLY | O_CREAT | O_TRUNC).write(source()))
    return;
  log(LogLevel::warning, fmt::format("cannot dump {} to {}: {}", file_name, *folder,
                                     std::generic_category().message(errno)));
}

bool wants_dumps() { return !DumpFolder::is_off() && DumpFolder::get() != nullptr; }

bool wants_perf_names() { return PerfMap::get() != nullptr; }

void name_for_perf(const void* code, std::size_t bytes, std::string_view name) {
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  const std::string line =
      fmt::format("{:x} {:x} {}\n", reinterpret_cast<std::uintptr_t>(code), bytes, name);
  if (!File(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0600).write(line))
    log(LogLevel::warning, "cannot write " + path);
}

Event::Event(const char* category, std::string_view name, std::string_view device,
             std::int64_t bytes_read, std::int64_t bytes_written)
    : file_(Tracing::get()),
      category_(category),
      name_(name),
      device_(device),
      bytes_read_(bytes_read),
      bytes_written_(bytes_written) {
  if (file_ != nullptr) start_ = std::chrono::steady_clock::now();
}

bool Event::are_wanted() { return !Tracing::is_off() && Tracing::get() != nullptr; }

// The names are Ingot's own, and need no escapes. Times are in microseconds.
void Event::write() const {
  const auto text = [](std::chrono::nanoseconds time) {
    return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
  };
  file_->add(fmt::format(
      R"({{"name": "{}", "cat": "{}", "ph": "X", "ts": {}, "dur": {}, "pid": {}, "tid": {}, )"
      R"("args": {{"device": "{}", "bytes_read": {}, "bytes_written": {}}}}})",
      name_, category_, text(start_.time_since_epoch()),
      text(std::chrono::steady_clock::now() - start_), getpid(), gettid(), device_, bytes_read_,
      bytes_written_));
}

}  // namespace runtime

void set_dump_dir(const std::optional<std::string>& folder) {
  runtime::DumpFolder::set(runtime::dump_folder("set_dump_dir", folder));
}

void set_trace_file(const std::optional<std::string>& path) {
  runtime::Tracing::set(path ? std::make_shared<runtime::TraceFile>("set_trace_file", *path)
                             : nullptr);
}

void set_perf_map(bool enabled) { runtime::PerfMap::set(runtime::flag(enabled)); }

void set_log_callback(std::function<void(LogLevel, std::string_view)> callback) {
  runtime::Logging::set(callback ? std::make_shared<const runtime::Callback>(std::move(callback))
                                 : nullptr);
}

}  // namespace ingot

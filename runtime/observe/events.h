// Telling the application what happens: the log, the trace, the dump and the map for `perf`.
#pragma once

#include <ingot/settings.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace ingot::runtime {

void log(LogLevel level, std::string_view message);

/// Writes a kernel's source to the dump folder, if there is one.
void dump(const std::string& file_name, const std::function<std::string()>& source);
bool wants_dumps();

bool wants_perf_names();
void name_for_perf(const void* code, std::size_t bytes, std::string_view name);

class TraceFile;

/// One event of the trace, from its construction to its destruction.
class Event {
 public:
  /// The texts must outlive it.
  Event(const char* category, std::string_view name, std::string_view device,
        std::int64_t bytes_read = 0, std::int64_t bytes_written = 0);
  /// Whether there is a trace file. Only the first call reads the environment.
  static bool are_wanted();
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() {
    if (file_ != nullptr) write();
  }

 private:
  void write() const;

  std::shared_ptr<TraceFile> file_;
  const char* category_;
  std::string_view name_;
  std::string_view device_;
  std::int64_t bytes_read_;
  std::int64_t bytes_written_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace ingot::runtime

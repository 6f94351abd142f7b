// Compiling, the disk cache, and ways to see what Ingot does. Each setter overrides its environment
// variable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ingot {

/// When the CPU compiles a kernel. Until then it runs on the quick path, which gives the same bits.
enum class CompileMode : std::uint8_t {
  automatic,  ///< Once it has proved worth it, and in the background where there is a core to
              ///< spare.
  wait,       ///< Before it first runs.
  never,      ///< Not at all, so that no executable memory is mapped.
};

/// By default INGOT_COMPILE, which is "auto", "wait" or "never"; else `automatic`.
void set_compile_mode(CompileMode mode);
[[nodiscard]] CompileMode compile_mode();

/// Where compiled kernels are kept between processes, or nowhere. By default INGOT_CACHE_DIR, where
/// "off" is nowhere; else `ingot` under XDG_CACHE_HOME or ~/.cache.
void set_cache_dir(const std::optional<std::string>& folder);
/// The least recently used kernels go first. By default INGOT_CACHE_BYTES, or 256 MiB.
void set_cache_limit(std::size_t bytes);

struct CacheInfo {
  std::optional<std::string> folder;
  std::size_t kernels = 0;
  std::size_t bytes = 0;
  std::size_t limit = 0;
  /// Why the folder is not used, if it exists and is not.
  std::string problem;
};

[[nodiscard]] CacheInfo cache_info();
/// Removes the kernels, and nothing else.
void clear_cache();

/// A folder that receives the source of each kernel when it is first used. By default INGOT_DUMP.
void set_dump_dir(const std::optional<std::string>& folder);

/// A Chrome trace of compiles, launches and transfers, valid after each event. By default
/// INGOT_TRACE.
void set_trace_file(const std::optional<std::string>& path);

/// Names x86 kernels for `perf`, in /tmp/perf-PID.map. By default INGOT_PERF_MAP, which is 0 or 1.
void set_perf_map(bool enabled);

/// Keeps Ingot from loading any of "blas", "fftw", "cublas", "cufft", "cusolver", "cusparse" and
/// "clblast". Plans that exist keep theirs. By default INGOT_DISABLED_LIBRARIES, with commas
/// between the names.
void set_disabled_libraries(const std::vector<std::string>& names);

enum class LogLevel : std::uint8_t { info, warning };

/// Hears of compiles, and of problems that Ingot works around. It is called on any thread, and must
/// neither throw nor use arrays. An empty function ends it.
void set_log_callback(std::function<void(LogLevel level, std::string_view message)> callback);

}  // namespace ingot

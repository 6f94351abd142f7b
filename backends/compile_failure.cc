#include "backends/compile_failure.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "jit/support/fail.h"
#include "runtime/support/environment.h"

namespace ingot::backends {
namespace {

/// Says where the source went, or why it did not.
std::string save(std::string_view source, std::string_view extension) {
  const std::string folder = runtime::environment("TMPDIR").value_or("/tmp");
  const auto failure = [&] {
    return fmt::format("its source could not be saved in {} ({})", folder,
                       std::generic_category().message(errno));
  };

  std::string path = fmt::format("{}/ingot-kernel-XXXXXX{}", folder, extension);
  const int file = mkstemps(path.data(), static_cast<int>(extension.size()));
  if (file < 0) return failure();
  const bool written = write(file, source.data(), source.size()) == std::ssize(source);
  const std::string outcome = written ? fmt::format("its source is in {}", path) : failure();
  close(file);
  if (!written) unlink(path.c_str());
  return outcome;
}

}  // namespace

void fail_to_compile(std::string_view compiler, std::string_view log, std::string_view source,
                     std::string_view extension) {
  log = log.substr(0, log.find_last_not_of(std::string_view("\0\n ", 3)) + 1);
  fail<DeviceError>("{} could not compile a kernel; {}\n{}", compiler, save(source, extension),
                    log);
}

}  // namespace ingot::backends

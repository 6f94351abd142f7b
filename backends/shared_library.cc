#include "backends/shared_library.h"

#include <dlfcn.h>

#include "jit/support/fail.h"
#include "runtime/observe/libraries.h"

namespace ingot::backends {

namespace {

std::vector<std::string> in_every_folder(const std::vector<std::string>& files) {
  std::vector<std::string> all;
  for (const std::string& file : files) {
    all.push_back(file);
    if (file.find('/') != std::string::npos) continue;
    for (const std::string& folder : runtime::library_folders())
      all.push_back(fmt::format("{}/{}", folder, file));
  }
  return all;
}

}  // namespace

SharedLibrary::SharedLibrary(std::string_view what, const std::vector<std::string>& files,
                             std::string_view advice) {
  std::string reason;
  for (const std::string& file : in_every_folder(files)) {
    handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) {
      description_ = fmt::format("{} ({})", what, file);
      return;
    }
    // A file that is there but does not load says more than one that is absent.
    const std::string_view error = dlerror();
    const bool absent =
        error.starts_with(file) && error.find("cannot open") != std::string_view::npos;
    if (reason.empty() || !absent) reason = error;
  }
  fail<DeviceError>("{} was not found ({}); {}", what, reason, advice);
}

void* SharedLibrary::look_up(const char* symbol) const { return dlsym(handle_, symbol); }

void* SharedLibrary::require(const char* symbol) const {
  void* const address = look_up(symbol);
  if (address == nullptr) fail<DeviceError>("{} is too old: it lacks {}", description_, symbol);
  return address;
}

}  // namespace ingot::backends

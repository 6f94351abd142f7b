#include "runtime/observe/libraries.h"

#include <fmt/ranges.h>
#include <ingot/settings.h>

#include <algorithm>
#include <sstream>

#include "jit/support/fail.h"
#include "runtime/observe/events.h"
#include "runtime/support/environment.h"
#include "runtime/support/setting.h"

namespace ingot {
namespace {

using Names = std::vector<std::string>;

std::shared_ptr<const Names> checked(std::string_view origin, const Names& names) {
  constexpr std::string_view known[] = {"blas",     "fftw",     "cublas", "cufft",
                                        "cusolver", "cusparse", "clblast"};
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) > 0) continue;
    fail<ArgumentError>("{}: '{}' is none of {}", origin, name, fmt::join(known, ", "));
  }
  return std::make_shared<const Names>(names);
}

std::shared_ptr<const Names> from_environment() {
  constexpr const char* variable = "INGOT_DISABLED_LIBRARIES";
  std::istringstream list(runtime::environment(variable).value_or(""));
  Names names;
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  return checked(variable, names);
}

using Disabled = runtime::Setting<const Names, from_environment>;
using Folders = runtime::Setting<const Names, runtime::nothing<const Names>>;

}  // namespace

bool runtime::is_library_enabled(std::string_view name) {
  return std::ranges::count(*Disabled::get(), name) == 0;
}

void runtime::add_library_folder(std::string folder) {
  Names folders = library_folders();
  folders.push_back(std::move(folder));
  Folders::set(std::make_shared<const Names>(std::move(folders)));
}

Names runtime::library_folders() {
  const std::shared_ptr<const Names> folders = Folders::get();
  return folders != nullptr ? *folders : Names();
}

bool runtime::OptionalLibrary::request() {
  if (is_library_enabled(name) && load()) return true;
  if (!has_warned.exchange(true))
    log(LogLevel::warning, fmt::format("{}, so {}", status(), otherwise));
  return false;
}

std::string runtime::OptionalLibrary::status() const {
  const std::string_view state = !is_library_enabled(name) ? "disabled"
                                 : load()                  ? "found"
                                                           : "missing";
  return fmt::format("{} {}", title, state);
}

void set_disabled_libraries(const Names& names) {
  Disabled::set(checked("set_disabled_libraries", names));
}

}  // namespace ingot

#include "runtime/device/compile_mode.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "jit/support/fail.h"
#include "runtime/observe/events.h"
#include "runtime/support/environment.h"

namespace ingot {
namespace {

constexpr std::array<std::string_view, 3> names = {"auto", "wait", "never"};
constexpr int unread = -1;
constinit std::atomic<int> chosen = unread;

}  // namespace

CompileMode runtime::compile_mode_named(std::string_view origin, std::string_view name) {
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end())
    fail<ArgumentError>("{} is '{}', but must be 'auto', 'wait' or 'never'", origin, name);
  return static_cast<CompileMode>(found - names.begin());
}

std::string_view runtime::name_of(CompileMode mode) { return names[static_cast<int>(mode)]; }

CompileMode runtime::compile_mode_in_force() {
  const int known = chosen.load(std::memory_order_relaxed);
  const CompileMode mode = known != unread ? static_cast<CompileMode>(known) : compile_mode();
  return mode == CompileMode::automatic && wants_dumps() ? CompileMode::wait : mode;
}

CompileMode compile_mode() {
  if (int before = unread; chosen.load(std::memory_order_relaxed) == before) {
    const std::string name = runtime::environment("INGOT_COMPILE").value_or("auto");
    chosen.compare_exchange_strong(
        before, static_cast<int>(runtime::compile_mode_named("INGOT_COMPILE", name)));
  }
  return static_cast<CompileMode>(chosen.load(std::memory_order_relaxed));
}

void set_compile_mode(CompileMode mode) {
  if (mode > CompileMode::never)
    fail<ArgumentError>("set_compile_mode: {} is no mode", static_cast<int>(mode));
  chosen = static_cast<int>(mode);
}

}  // namespace ingot

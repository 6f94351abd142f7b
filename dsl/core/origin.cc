#include "dsl/core/origin.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

// GCC's libbacktrace. Its header lies where only GCC looks.
extern "C" {
struct backtrace_state;  // NOLINT(readability-identifier-naming)
using OnError = void (*)(void* data, const char* message, int error);
backtrace_state* backtrace_create_state(const char* program, int threaded, OnError, void* data);
int backtrace_full(backtrace_state*, int skip,
                   int (*)(void* data, std::uintptr_t pc, const char* file, int line,
                           const char* function),
                   OnError, void* data);
int backtrace_syminfo(backtrace_state*, std::uintptr_t pc,
                      void (*)(void* data, std::uintptr_t pc, const char* symbol,
                               std::uintptr_t value, std::uintptr_t size),
                      OnError, void* data);
}

namespace ingot::dsl {
namespace {

constinit thread_local const PlaceScope* innermost = nullptr;

void ignore(void* /*data*/, const char* /*message*/, int /*error*/) {}

backtrace_state* symbols() {
  static backtrace_state* const state = backtrace_create_state(nullptr, 1, ignore, nullptr);
  return state;
}

const char* symbol_at(std::uintptr_t address) {
  const char* found = nullptr;
  const auto keep = [](void* data, std::uintptr_t, const char* symbol, std::uintptr_t,
                       std::uintptr_t) { *static_cast<const char**>(data) = symbol; };
  backtrace_syminfo(symbols(), address, keep, ignore, static_cast<void*>(&found));
  return found;
}

Dl_info module_at(std::uintptr_t address) {
  Dl_info found = {};
  dladdr(reinterpret_cast<const void*>(address), &found);
  return found;
}

/// With neither its parameters nor Ingot's prefix.
std::string plain_name(const char* symbol) {
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  std::string_view name = readable != nullptr ? readable.get() : symbol;
  if (name.starts_with("ingot"))
    name.remove_prefix(std::min(name.find_first_not_of(":_", 5), name.size()));
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  if (const std::size_t at = name.rfind(unnamed); at != std::string_view::npos)
    name.remove_prefix(at + unnamed.size());
  return std::string(name.substr(0, name.find('(')));
}

struct Search {
  Origin origin;
  /// Where Ingot's sources were, if it was built with their lines. Its own frame comes first.
  std::optional<std::string_view> root = {};

  /// With only tables of lines a function's name lacks its scope, so its file has to tell.
  bool is_ours(std::string_view file) {
    if (constexpr std::string_view own = "dsl/core/origin.cc"; file.ends_with(own))
      root = file.substr(0, file.size() - own.size());
    if (file.find("include/ingot/") != std::string_view::npos) return true;
    if (!root) return false;
    if (file.starts_with(*root)) file.remove_prefix(root->size());
    if (file.starts_with("./")) file.remove_prefix(2);
    return std::ranges::any_of(std::array{"jit/", "runtime/", "dsl/", "backends/"},
                               [&](const char* part) { return file.starts_with(part); });
  }
};

/// Goes outward until it meets a frame that is neither Ingot's nor the standard library's.
int visit_frame(void* data, std::uintptr_t address, const char* file, int line,
                const char* function) {
  Search& search = *static_cast<Search*>(data);
  Origin& origin = search.origin;
  const std::string_view path = file != nullptr ? file : "";
  const char* const symbol = function != nullptr ? function : symbol_at(address);
  std::string_view scope = symbol != nullptr ? symbol : "";
  const bool is_mangled = scope.starts_with("_Z");
  if (is_mangled)
    scope.remove_prefix(std::min(scope.find_first_not_of("_ZNKRO0123456789"), scope.size()));
  if (is_mangled ? scope.starts_with('S') : path.find("/include/c++/") != std::string_view::npos)
    return 0;
  const Dl_info module = module_at(address);
  const bool is_ours =
      symbol != nullptr
          ? search.is_ours(path) || scope.starts_with("ingot")
          : module.dli_fbase == module_at(reinterpret_cast<std::uintptr_t>(ignore)).dli_fbase;
  if (is_ours) {
    origin.function = symbol != nullptr ? plain_name(symbol) : "";
    return 0;
  }
  origin.call = address;
  origin.place = file != nullptr
                     ? fmt::format("{}:{}", file, line)
                     : fmt::format("{} (build it with -g for the line)",
                                   symbol != nullptr ? plain_name(symbol) : "the caller");
  return 1;
}

}  // namespace

PlaceScope::PlaceScope(Teller teller, std::function<std::string()> place)
    : teller_(teller), place_(std::move(place)), outer_(std::exchange(innermost, this)) {}

PlaceScope::~PlaceScope() { innermost = outer_; }

Origin current_origin() {
  std::string recorded;
  Search search;
  Origin& origin = search.origin;
  for (const PlaceScope* each = innermost; each != nullptr && origin.place.empty();
       each = each->outer_) {
    std::string& place = each->teller_ == PlaceScope::Teller::recording ? recorded : origin.place;
    if (place.empty()) place = each->place_();
  }
  if (origin.place.empty() && interpreter_place != nullptr) origin.place = interpreter_place();
  if (origin.place.empty()) backtrace_full(symbols(), 0, visit_frame, ignore, &search);
  if (origin.place.empty()) origin = {.place = "a program with no symbols"};
  if (!recorded.empty()) origin.place = std::move(recorded);
  return origin;
}

}  // namespace ingot::dsl

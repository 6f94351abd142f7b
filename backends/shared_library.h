// A vendor's library, loaded at run time so that one binary works with or without it.
#pragma once

#include <ingot/error.h>
#include <string>
#include <string_view>
#include <vector>

namespace ingot::backends {

/// It is never unloaded: drivers leave threads and exit handlers behind.
class SharedLibrary {
 public:
  /// Loads the first of `files` that it can. Otherwise throws a `DeviceError` such as
  /// "`what` was not found (libx.so.1: cannot open ...); `advice`".
  SharedLibrary(std::string_view what, const std::vector<std::string>& files,
                std::string_view advice);

  /// Points `function` at the symbol, or throws a `DeviceError` that names it.
  template <class Function>
  void bind(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(require(symbol));
  }

  /// The same, but a missing symbol gives null.
  template <class Function>
  void bind_if_present(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(look_up(symbol));
  }

 private:
  [[nodiscard]] void* look_up(const char* symbol) const;
  [[nodiscard]] void* require(const char* symbol) const;

  void* handle_ = nullptr;
  std::string description_;
};

/// A new `Api`, whose constructor loads a library that Ingot can do without; or null.
template <class Api, class... Arguments>
Api* load_if_present(const Arguments&... arguments) {
  try {
    return new Api(arguments...);
  } catch (const DeviceError&) {
    return nullptr;
  }
}

}  // namespace ingot::backends

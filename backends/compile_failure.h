// What happens when a vendor's compiler rejects a generated kernel.
#pragma once

#include <string_view>

namespace ingot::backends {

/// Saves `source` in a temporary file that only this user can read, with a name that ends in
/// `extension` (such as ".cu"), and throws a `DeviceError` that gives its path and the log.
[[noreturn]] void fail_to_compile(std::string_view compiler, std::string_view log,
                                  std::string_view source, std::string_view extension);

}  // namespace ingot::backends

// Which of the optional libraries the application allows.
#pragma once

#include <string_view>

namespace ingot::runtime {

/// `name` is one of those that `set_disabled_libraries` takes.
bool is_library_enabled(std::string_view name);

}  // namespace ingot::runtime

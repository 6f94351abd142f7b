#pragma once

namespace ingot {

/// Of the library that is running, such as "0.1.0".
[[nodiscard]] const char* version();

}  // namespace ingot

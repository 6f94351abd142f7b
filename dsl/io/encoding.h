// Text as editors and spreadsheets save it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ingot::io {

/// As UTF-8 with no byte order mark, and with each line ended by a line feed. Nothing if it starts
/// with the mark of UTF-16, and is not that.
std::optional<std::string> plain_text(std::string_view bytes);

}  // namespace ingot::io

// What comes from other languages, or from pasting a formula out of a document.
#pragma once

#include <string_view>

namespace ingot::text {

struct Slip {
  std::string_view written;
  std::string_view name;
  std::string_view fix;
};

/// The slip that `text` starts with, or null.
const Slip* slip_at_start(std::string_view text);

/// The first slip in `text` that is outside ASCII, or null.
const Slip* find_pasted(std::string_view text);

}  // namespace ingot::text

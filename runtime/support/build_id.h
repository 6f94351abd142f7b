// Tells one build of Ingot from another, since any change to the compiler may change its code.
#pragma once

#include <string>

namespace ingot::runtime {

/// Of the library or the program that Ingot is linked into. Empty if there is no way to tell.
const std::string& build_id();

}  // namespace ingot::runtime

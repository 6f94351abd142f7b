// Finds the marked functions of a file, and lifts each.
#pragma once

#include <vector>

#include "tools/lift/header.h"

namespace clang {
class ASTContext;
}

namespace ingot::lift {

/// What cannot be lifted is reported as an error of the compiler's.
std::vector<LiftedFunction> lift_marked(clang::ASTContext& context);

}  // namespace ingot::lift

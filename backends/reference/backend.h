// An interpreter that evaluates a tape node by node. It shares no fusion, index or arithmetic code
// with the compiler, so it is the oracle for all of that.
#pragma once

#include "runtime/device/backend.h"

namespace ingot::reference {

extern const runtime::Backend backend;

}  // namespace ingot::reference

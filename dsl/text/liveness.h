// Finds where each value is read for the last time. The runtime frees and reuses a buffer only once
// no handle is left on it, so in `x = eval(x + 1)` the old `x` must be gone before `eval` runs.
#pragma once

#include "dsl/text/code.h"

namespace ingot::text {

/// Sets `Use::last`, drops results that nothing reads, and fills in `Code::loops`.
void mark_last_uses(Code& code);

}  // namespace ingot::text

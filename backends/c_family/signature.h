// The top of a kernel's source: its comment, its arguments and its shared memory.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "backends/c_family/prelude.h"
#include "jit/kernel/kernel.h"

namespace ingot::c_family {

std::string comment(std::string_view text);

/// "in0", "out0", "scratch0" and so on.
std::vector<std::string> buffer_names(const jit::Kernel& kernel);
std::string parameter_name(std::int64_t number);

/// All that precedes the first statement. It declares `group`, and `exchange` and `lane` if
/// asked to.
std::string open_function(Prelude& prelude, const jit::Kernel& kernel, bool with_exchange,
                          bool with_lane);

}  // namespace ingot::c_family

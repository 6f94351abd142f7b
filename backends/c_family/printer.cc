#include "backends/c_family/printer.h"

#include <algorithm>

#include "backends/c_family/body.h"
#include "backends/c_family/signature.h"

namespace ingot::c_family {

std::string print(const jit::Kernel& kernel, const Dialect& dialect) {
  Prelude prelude(dialect);
  const Body body(kernel, prelude);
  const bool exchanges =
      kernel.lanes > 1 && std::ranges::any_of(kernel.values, [](const jit::Instruction& value) {
        return value.code >= jit::Code::lane_reduce;
      });
  const std::string opening = open_function(prelude, kernel, exchanges, body.uses_lane());
  return fmt::format("{}{}\n{}{}}}\n", comment(kernel.summary), prelude.text(), opening,
                     body.text());
}

}  // namespace ingot::c_family

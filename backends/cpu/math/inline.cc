#include "backends/cpu/math/inline.h"

namespace ingot::cpu {

jit::Value expand_math(jit::Op /*op*/, const jit::Values& /*operands*/) { return {}; }

}  // namespace ingot::cpu

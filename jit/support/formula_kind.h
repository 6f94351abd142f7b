// It is apart from "jit/support/formulas.h" because an exported function's driver needs it too.
#pragma once

namespace ingot::jit {

enum class FormulaKind : unsigned char { variable, product, quotient, maximum, sum };

}  // namespace ingot::jit

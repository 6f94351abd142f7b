// Complex functions, as compositions of real ones. Kernels know only a complex number's two parts.
#pragma once

#include <ingot/array.h>

#include <span>

#include "jit/support/op.h"

namespace ingot::dsl {

/// Any public op that accepts complex numbers, but `real` and `imag`. The operands have one type.
Array apply_complex(jit::Op op, std::span<const Array> operands);

/// A complex array over a real one that has the type of its parts.
Array divide_by_real(const Array& z, const Array& divisor);

}  // namespace ingot::dsl

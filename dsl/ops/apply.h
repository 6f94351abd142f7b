// Elementwise operations by their row in the op table, for the bindings and for compositions.
#pragma once

#include <ingot/array.h>

#include <span>

#include "jit/support/op.h"

namespace ingot::dsl {

/// The public function of that name: checks, promotes and broadcasts.
Array apply(jit::Op op, std::span<const Operand> operands);

Array combined(jit::Op op, const Array& a, const Array& b);

/// The same for an operator. On traced numbers alone it gives a number, as it would on the host.
Array apply_operator(jit::Op op, std::span<const Operand> operands);

/// `re + im * i`, exactly, from two float32 or two float64 arrays.
Array make_complex(const Array& re, const Array& im);

/// `target op= value`: `value` in the target's shape and type, or an error that names `caller`.
Array assignable(std::string_view caller, const Array& target, const Array& value);

}  // namespace ingot::dsl

// Arithmetic on scalars and on small evaluated arrays, on the spot. Recording it would cost several
// times what NumPy takes to do it. Each of these gives null, or false, if it takes more than that;
// nothing has then changed.
#pragma once

#include <span>

#include "dsl/python/binding.h"
#include "dsl/python/recipes.h"
#include "jit/support/op.h"

namespace ingot::python {

using Objects = std::span<PyObject* const>;

/// The commonest case, in the fewest steps: scalars or Python's numbers, and one loop.
nb::object apply_to_numbers(jit::Op op, PyObject* a, PyObject* b);
/// An op of one operand or two.
nb::object apply_on_the_spot(jit::Op op, Objects operands);
nb::object apply_on_the_spot(Recipe::Formula& formula, Objects operands);
/// `target op= value`.
bool update_on_the_spot(jit::Op op, PyObject* target, PyObject* value);

/// `sum`, `argmax` and the like, by the op of their node, along one axis or all.
nb::object reduce_on_the_spot(jit::Op op, bool needs_bools, PyObject* x, PyObject* axis);
nb::object count_on_the_spot(PyObject* x);
/// The product of a vector and a vector or a matrix.
nb::object multiply_on_the_spot(Objects factors);
/// The length of a real vector.
nb::object norm_on_the_spot(PyObject* x);
/// Float64 zeros of a small shape.
nb::object zeros_on_the_spot(PyObject* shape);
/// Zeros like a small row-major array.
nb::object zeros_like_on_the_spot(PyObject* x);

/// Evaluates the result of an op if it ends a long chain of small ones, so that the next can be
/// done on the spot.
void end_long_chain(const Array& result);
/// Finding a mask's elements has evaluated it. If they are few, what follows is then on the spot.
Array settled_if_small(Array chosen);
/// A row-major copy of an array, or of a short list of scalars.
nb::object copy_on_the_spot(PyObject* x);

}  // namespace ingot::python

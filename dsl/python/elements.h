// Single elements and small parts of evaluated arrays, which are read and written on the spot. See
// "dsl/ops/at_once.h". Each of these gives null, or false, if it takes more than that.
#pragma once

#include "dsl/python/plain.h"

namespace ingot::python {

/// `base[key]`, for a key of known integers, slices and None, or a short list of such integers. A
/// view gets no node until one is needed.
nb::object read_on_the_spot(Object& base, PyObject* key);
/// `base[key] = value`, for such a key and a value whose elements are at hand.
bool write_on_the_spot(Object& base, PyObject* key, PyObject* value);

/// The same where the array or the value may have to be evaluated first.
bool write_part(Object& base, std::span<const Index> indices, const Operand& value);
/// Evaluates a small array, or an update, whose elements are about to be used one by one. It says
/// whether the array is then evaluated.
bool settle(Object& base);

}  // namespace ingot::python

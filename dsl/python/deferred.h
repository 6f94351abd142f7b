// `x[mask]`, put off until its elements are needed.
//
// Its length depends on the data, so finding it evaluates the mask and ends a kernel. But often the
// elements only go back where they came from, and then no position need be found:
//
//   z[m] = z[m] ** 2 + c[m]      is recorded as      z = where(m, z ** 2 + c, z)
//
// So the Python array holds the mask, and its value for every element of that, whether chosen or
// not. Cheap arithmetic on such arrays gives another. Anything else takes the chosen elements.
//
// That keeps a whole array alive, so it lasts only until a choice by another mask or any other
// write, and only a few arrays wait at a time. Everything here needs the GIL.
#pragma once

#include <functional>

#include "dsl/dynamic/value.h"
#include "dsl/python/arithmetic.h"

namespace ingot::python {

class Deferral {
 public:
  /// Arrays that come from one another share it, so that its positions are found once.
  struct Mask {
    Array value;
    std::optional<Array> positions = {};
  };

  Deferral(nb::handle array, std::shared_ptr<Mask> mask, int cost);
  Deferral(const Deferral&) = delete;
  Deferral& operator=(const Deferral&) = delete;
  ~Deferral();

  /// The Python array that it belongs to.
  const nb::handle array;
  const std::shared_ptr<Mask> mask;
  /// Of the arithmetic so far, in simple instructions for each element.
  const int cost;
};

/// The chosen ones among a value for every element. It may let other threads run.
Array chosen_from(const Array& everywhere, Deferral::Mask& mask);

inline bool is_deferred(PyObject* object) {
  return is_array(object) && own_object(object).deferral() != nullptr;
}

/// Comes before a write, which would otherwise have to leave them the old values.
void end_deferrals();

// Each of these gives null, or false, if it is better done in the ordinary way.

/// `base[key]`.
nb::object defer_read(Object& base, PyObject* key);
/// An op on deferred arrays and scalars, which `compute` applies to their values. With `in_place`
/// the result replaces the first.
nb::object defer_op(jit::Op op, Objects operands, bool in_place,
                    const std::function<dynamic::Value(std::span<const dynamic::Value>)>& compute);
/// `base[key] = value`.
bool write_deferred(Object& base, PyObject* key, PyObject* value);

}  // namespace ingot::python

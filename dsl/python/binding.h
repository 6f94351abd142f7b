// The parts of the extension module `ingot._core`.
#pragma once

#include <ingot/array.h>
#include <nanobind/nanobind.h>

#include <optional>
#include <vector>

namespace nb = nanobind;

namespace ingot::python {

/// Defines all of it.
void bind(nb::module_& module);

void bind_array(nb::module_& module);
void bind_exchange(nb::module_& module, nb::class_<Array>& array);
void bind_functions(nb::module_& module);

void bind_transforms(nb::module_& module);

/// Makes evaluations let go of the GIL, and hear Ctrl-C.
void share_interpreter();

/// Sets Python's error from the exception being handled.
void raise_in_python();

/// For a slot of a type, which nanobind does not wrap.
template <class Result, class Body>
Result guarded(Result on_failure, Body body) noexcept {
  try {
    return body();
  } catch (...) {
    raise_in_python();
    return on_failure;
  }
}

/// A copy of the handle, since another thread may update the object while the GIL is released.
inline Array array_of(nb::handle object) { return *nb::inst_ptr<Array>(object); }
bool is_array(nb::handle object);
nb::object to_python(Array array);

/// Another library's array or scalar, as a borrow; or nothing if the object is none.
std::optional<Array> borrow_foreign(nb::handle object);
/// The same as a copy.
std::optional<Array> copy_foreign(nb::handle object, std::optional<Device> device = {});

int get_buffer(PyObject* self, Py_buffer* view, int flags);
void release_buffer(PyObject* self, Py_buffer* view);

}  // namespace ingot::python

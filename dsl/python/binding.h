// The parts of the extension module `ingot._core`.
#pragma once

#include <ingot/array.h>
#include <nanobind/nanobind.h>

#include <optional>
#include <vector>

#include "runtime/embedder.h"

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

/// Holds the GIL, or lets go of it, while it lives. Once Python is shutting down, a daemon thread
/// sleeps here for good: Python would end it by an unwinding that C++ does not survive.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};
using WithoutGil = runtime::LongWork;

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
Array array_of(nb::handle object);
bool is_array(nb::handle object);
nb::object to_python(Array array);
/// A `Device` or its name. None is the default device.
Device device_of(nb::handle object);

/// Another library's array or scalar, as a borrow; or nothing if the object is none.
std::optional<Array> borrow_foreign(nb::handle object);
/// The same as a copy.
std::optional<Array> copy_foreign(nb::handle object, std::optional<Device> device = {});

int get_buffer(PyObject* self, Py_buffer* view, int flags);
void release_buffer(PyObject* self, Py_buffer* view);

}  // namespace ingot::python

// The parts of the extension module `ingot._core`.
#pragma once

#include <ingot/array.h>
#include <nanobind/nanobind.h>

#include <optional>
#include <vector>

#include "dsl/dynamic/value.h"
#include "dsl/python/object.h"
#include "runtime/support/embedder.h"

namespace nb = nanobind;

namespace ingot::python {

/// Defines all of it.
void bind(nb::module_& module);

void bind_array(nb::module_& module);
void bind_exchange(nb::module_& module, nb::class_<Object>& array);
void bind_functions(nb::module_& module);
void bind_iteration(nb::module_& module);
void bind_views(nb::module_& module);

void bind_transforms(nb::module_& module);
void bind_control(nb::module_& module);
void bind_hosting(nb::module_& module);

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

inline constinit PyObject* type_of_arrays = nullptr;
inline nb::handle array_type() { return type_of_arrays; }
inline bool is_array(nb::handle object) { return object.type().is(array_type()); }
Object& object_of(nb::handle object);
/// Where nanobind keeps the C++ part of each array, which it would take a call to ask.
inline constinit std::ptrdiff_t offset_of_objects = 0;
/// Of what is known to be an array.
inline Object& own_object(PyObject* array) {
  return *std::launder(
      reinterpret_cast<Object*>(reinterpret_cast<std::byte*>(array) + offset_of_objects));
}
/// Its `operand`.
Array array_of(nb::handle object);

/// Whether its values can be had, which they cannot under `compile` or `dump`.
bool can_read(const Array& x);

template <class... Arguments>
nb::object new_array(Arguments&&... arguments) {
  nb::object object = nb::inst_alloc(array_type());
  new (&own_object(object.ptr())) Object(std::forward<Arguments>(arguments)...);
  nb::inst_mark_ready(object);
  return object;
}
inline nb::object to_python(Array result) { return new_array(std::move(result)); }
/// The same for an array that is made, and not computed. It is no scalar, and lies as it is stored.
nb::object to_new_array(Array made);

/// `function` of the object's elements: a view of them if it gives one, or a tuple of such.
nb::object view_of(Object& base, const std::function<dynamic::Value(const Array&)>& function,
                   bool writable = true);
/// The real or the imaginary parts.
nb::object part_of(nb::handle object, Window::Part part);

void set_shape(nb::handle object, nb::handle shape);
nb::object strides_of(Object& x);
nb::object base_of(Object& x);
/// A view whose place no window can describe. `read` takes it from the base's value, and `write`
/// gives that value with the view's replaced.
nb::object linked_view(nb::handle base, Array value, std::function<Array(const Array& whole)> read,
                       std::function<Array(const Array& whole, const Array& next)> write,
                       bool is_same_memory = false);

PyObject* iterate(PyObject* self);
/// With this, C code such as that of pandas takes an array for a sequence, and not for a number.
PyObject* item_at(PyObject* self, Py_ssize_t position);
PyObject* get_item(PyObject* self, PyObject* key);
int set_item(PyObject* self, PyObject* key, PyObject* value);

/// A `Device` or its name. None is the default device.
Device device_of(nb::handle object);

/// Another library's array or scalar, as a borrow; or nothing if the object is none.
std::optional<Array> borrow_foreign(nb::handle object);
/// The same as a copy.
std::optional<Array> copy_foreign(nb::handle object, std::optional<Device> device = {});

int get_buffer(PyObject* self, Py_buffer* view, int flags);
void release_buffer(PyObject* self, Py_buffer* view);

}  // namespace ingot::python

template <>
struct nanobind::detail::type_caster<ingot::Array> {
  NB_TYPE_CASTER(ingot::Array, const_name("Array"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    if (!ingot::python::is_array(source)) return false;
    return ingot::python::guarded(false, [&] {
      value = ingot::python::array_of(source);
      return true;
    });
  }

  static handle from_cpp(const ingot::Array& array, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return ingot::python::guarded(handle(),
                                  [&] { return ingot::python::to_python(array).release(); });
  }
};

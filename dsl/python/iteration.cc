// Iterating over an array gives what indexing it would at that moment.
#include "dsl/dynamic/subscripts.h"
#include "dsl/python/binding.h"

namespace ingot::python {
namespace {

struct Iterator {
  nb::object array;
  std::int64_t length;
  std::int64_t position = 0;
};

PyObject* next(PyObject* self) {
  Iterator& iterator = *nb::inst_ptr<Iterator>(self);
  if (iterator.position == iterator.length) return nullptr;
  return item_at(iterator.array.ptr(), iterator.position++);
}

}  // namespace

PyObject* item_at(PyObject* self, Py_ssize_t position) {
  const nb::object key = nb::steal(PyLong_FromSsize_t(position));
  return key.is_valid() ? get_item(self, key.ptr()) : nullptr;
}

PyObject* iterate(PyObject* self) {
  return guarded<PyObject*>(nullptr, [&] {
    Object& object = own_object(self);
    if (object.rank() == 0 || !object.is_evaluated()) {
      const Array x = object.peek();
      dynamic::length("iteration", x);
      eval(x);
    }
    return nb::cast(Iterator{nb::borrow(self), object.shape()[0]}).release().ptr();
  });
}

void bind_iteration(nb::module_& module) {
  static const PyType_Slot slots[] = {{Py_tp_iter, reinterpret_cast<void*>(PyObject_SelfIter)},
                                      {Py_tp_iternext, reinterpret_cast<void*>(next)},
                                      {0, nullptr}};
  nb::class_<Iterator>(module, "Iterator", nb::type_slots(slots), nb::is_final())
      .def("__length_hint__", [](const Iterator& self) { return self.length - self.position; });
}

}  // namespace ingot::python

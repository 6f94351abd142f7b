// The class `Array`. Its operators are slots of the type, which Python calls with no lookup.
#include <ingot/creation.h>
#include <ingot/elementwise.h>
#include <ingot/io.h>
#include <ingot/views.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <deque>

#include <ingot/reductions.h>
#include "dsl/node.h"
#include "dsl/placing.h"
#include "dsl/python/values.h"
#include "dsl/text/access.h"
#include "dsl/text/convert.h"
#include "dsl/text/operators.h"
#include "jit/fail.h"
#include "jit/types.h"

namespace ingot::python {
namespace {

using text::Value;

nb::handle array_type;

template <char... letters>
constexpr char symbol[] = {letters..., 0};

/// Replaces the object's array. `change` may release the GIL, so it runs again if another thread
/// has come between.
template <class Change>
void replace(PyObject* self, Change change) {
  for (Array& held = *nb::inst_ptr<Array>(self);;) {
    const Value old = held;
    Array next = *change(old).template get<Array>();
    if (&dsl::node_of(held) == &dsl::node_of(*old.get<Array>()))
      return void(held = std::move(next));
  }
}

/// With `in_place`, only the object on the left changes.
PyObject* operate(const text::Operator& infix, PyObject* a, PyObject* b, bool in_place) {
  return guarded<PyObject*>(nullptr, [&]() -> PyObject* {
    Converter converter;
    const Value own = converter.convert(is_array(a) ? a : b);
    const Value other = converter.try_convert(is_array(a) ? b : a);
    if (!other.is_operand() && !other.is<text::Sequence>()) Py_RETURN_NOTIMPLEMENTED;
    converter.finish();
    if (!in_place)
      return to_python(is_array(a) ? apply_infix(infix, own, other)
                                   : apply_infix(infix, other, own))
          .release()
          .ptr();
    replace(a, [&](const Value& old) { return apply_in_place(infix, old, other); });
    return Py_NewRef(a);
  });
}

template <bool in_place, char... letters>
PyObject* infix(PyObject* a, PyObject* b) {
  static const text::Operator& row = *text::find_infix(symbol<letters...>);
  return operate(row, a, b, in_place);
}

template <bool in_place>
PyObject* power(PyObject* a, PyObject* b, PyObject* modulus) {
  if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
  return infix<in_place, '*', '*'>(a, b);
}

template <char letter>
PyObject* prefix(PyObject* x) {
  static const text::Operator& row = *text::find_prefix(symbol<letter>);
  return guarded<PyObject*>(
      nullptr, [&] { return to_python(apply_prefix(row, array_of(x))).release().ptr(); });
}

PyObject* compare(PyObject* a, PyObject* b, int which) {
  constexpr binaryfunc in_pythons_order[] = {infix<false, '<'>,      infix<false, '<', '='>,
                                             infix<false, '=', '='>, infix<false, '!', '='>,
                                             infix<false, '>'>,      infix<false, '>', '='>};
  return in_pythons_order[which](a, b);
}

/// What stands between the brackets.
class Key {
 public:
  Key(nb::handle key, const Array& indexed) : device_(indexed.device()) {
    if (!PyTuple_Check(key.ptr())) {
      add(key);
    } else if (nb::len(key) == 0) {
      entries.push_back({&values_.emplace_back(ellipsis)});
    } else {
      for (const nb::handle entry : key) add(entry);
    }
  }

  std::vector<text::Entry> entries;

 private:
  void add(nb::handle entry) {
    if (PySlice_Check(entry.ptr())) {
      const auto* const slice = reinterpret_cast<PySliceObject*>(entry.ptr());
      return entries.push_back({end(slice->start), end(slice->stop), end(slice->step)});
    }
    Value value = Converter().try_convert(entry);
    if (value.is<bool>()) value = text::to_array(value, {}, device_);
    if (value.is<text::Sequence>()) value = text::to_index_array(value, device_);
    const auto* const array = value.get<Array>();
    if (array != nullptr
            ? jit::kind_of(array->dtype()) > jit::Kind::integer
            : !value.is<text::Whole>() && !value.is<text::None>() && !value.is<Ellipsis>())
      fail<IndexError>(
          "an index is an integer, a slice, None, ..., or an array or a list of integers or bools; "
          "not {}",
          nb::repr(entry).c_str());
    // NumPy's scalars are checked at once, as Python's are.
    if (array != nullptr && !is_array(entry) && array->ndim() == 0 && array->dtype() != bool_)
      value = *text::to_number(value);
    entries.push_back({&values_.emplace_back(std::move(value))});
  }

  const Value* end(PyObject* given) {
    if (given == Py_None) return &values_.emplace_back(text::None{});
    const Py_ssize_t clamped = PyNumber_AsSsize_t(given, nullptr);
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    return &values_.emplace_back(text::Whole(clamped));
  }

  Device device_;
  std::deque<Value> values_;
};

PyObject* get_item(PyObject* self, PyObject* key) {
  return guarded<PyObject*>(nullptr, [&] {
    const Array x = array_of(self);
    return to_python(text::subscript(x, Key(key, x).entries)).release().ptr();
  });
}

int set_item(PyObject* self, PyObject* key, PyObject* value) {
  return guarded(-1, [&] {
    if (value == nullptr) fail<ArgumentError>("the elements of an array cannot be deleted");
    Converter converter;
    const Key place(key, *converter.convert(self).get<Array>());
    const Value given = converter.convert(value);
    converter.finish();
    replace(self,
            [&](const Value& old) { return text::update(old, place.entries, given, nullptr); });
    return 0;
  });
}

#define INGOT_SLOTS(name, ...)                                              \
  {Py_nb_##name, reinterpret_cast<void*>(infix<false, __VA_ARGS__>)}, {     \
    Py_nb_inplace_##name, reinterpret_cast<void*>(infix<true, __VA_ARGS__>) \
  }

const PyType_Slot slots[] = {
    INGOT_SLOTS(add, '+'),
    INGOT_SLOTS(subtract, '-'),
    INGOT_SLOTS(multiply, '*'),
    INGOT_SLOTS(true_divide, '/'),
    INGOT_SLOTS(floor_divide, '/', '/'),
    INGOT_SLOTS(remainder, '%'),
    INGOT_SLOTS(matrix_multiply, '@'),
    INGOT_SLOTS(lshift, '<', '<'),
    INGOT_SLOTS(rshift, '>', '>'),
    INGOT_SLOTS(and, '&'),
    INGOT_SLOTS(or, '|'),
    INGOT_SLOTS(xor, '^'),
    {Py_nb_power, reinterpret_cast<void*>(power<false>)},
    {Py_nb_inplace_power, reinterpret_cast<void*>(power<true>)},
    {Py_nb_negative, reinterpret_cast<void*>(prefix<'-'>)},
    {Py_nb_positive, reinterpret_cast<void*>(prefix<'+'>)},
    {Py_nb_invert, reinterpret_cast<void*>(prefix<'~'>)},
    {Py_tp_richcompare, reinterpret_cast<void*>(compare)},
    {Py_mp_subscript, reinterpret_cast<void*>(get_item)},
    {Py_mp_ass_subscript, reinterpret_cast<void*>(set_item)},
    {Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
    {Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
    {0, nullptr},
};

nb::object item(nb::handle self) {
  const Array x = array_of(self);
  if (x.size() != 1)
    fail<ShapeError>("an array of shape {} is not one number; for a truth value use any or all",
                     to_string(x.shape()));
  return to_python(*text::to_number(dsl::detached(reshape(x, {}))));
}

/// As one of Python's number types.
nb::object converted(nb::handle self, PyTypeObject& type) {
  if (&type != &PyLong_Type) dsl::History::refuse(type.tp_name, array_of(self));
  if (const Array x = array_of(self); x.ndim() != 0)
    fail<TypeError>("an array of shape {} does not convert to {}; only one of rank 0 does",
                    to_string(x.shape()), type.tp_name);
  return nb::handle(reinterpret_cast<PyObject*>(&type))(item(self));
}

nb::object to_list(nb::handle self) {
  const Array x = array_of(self);
  const Shape shape = x.shape();
  return jit::visit_type(x.dtype(), [&]<class T>(T /*type*/) {
    const std::vector<T> values = x.to_vector<T>();
    std::size_t next = 0;
    const auto nested = [&](const auto& again, int axis) -> nb::object {
      if (axis == shape.size()) return to_python(Value(Scalar(T(values[next++]))));
      nb::list items;
      for (std::int64_t k = 0; k < shape[axis]; ++k) items.append(again(again, axis + 1));
      return items;
    };
    return nested(nested, 0);
  });
}

std::string representation(nb::handle self) {
  const Array x = array_of(self);
  const std::string name = x.device().name();
  std::string text = "Array(";
  for (const char letter : to_string(x))
    text += letter == '\n' ? "\n      " : std::string(1, letter);
  return text +
         fmt::format("{}, dtype={}{})", x.size() == 0 ? ", shape=" + to_string(x.shape()) : "",
                     to_string(x.dtype()), name == "cpu" ? "" : fmt::format(", device='{}'", name));
}

}  // namespace

bool is_array(nb::handle object) { return object.type().is(array_type); }

Array array_of(nb::handle object) {
  if (!is_array(object))
    fail<TypeError>("expected an Ingot array, not a '{}'", Py_TYPE(object.ptr())->tp_name);
  return *nb::inst_ptr<Array>(object);
}

nb::object to_python(Array array) {
  nb::object object = nb::inst_alloc(array_type);
  new (nb::inst_ptr<Array>(object)) Array(std::move(array));
  nb::inst_mark_ready(object);
  return object;
}

void bind_array(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Array> array(
      module, "Array", nb::type_slots(slots), nb::is_final(), nb::is_weak_referenceable(),
      "A value that is computed when it is first read. An update changes this object alone.");
  array_type = array;
  array.attr("__hash__") = nb::none();

  const auto attribute = [&](const char* name, const char* meaning) {
    const auto* const row =
        &*std::ranges::find(text::attributes(), std::string_view(name), &text::Attribute::name);
    array.def_prop_ro(
        name, [row](nb::handle self) { return to_python(row->of(array_of(self))); }, meaning);
  };
  attribute("shape", "The extent of each axis.");
  attribute("T", "The array with its axes reversed.");
  attribute("mT", "The array with its last two axes swapped.");
  attribute("real", "The real parts.");
  attribute("imag", "The imaginary parts.");
  const auto same = [](nb::handle self, const nb::args& /*memo*/) {
    // Borrowed memory could change beneath a pending copy.
    const Array x = array_of(self);
    return to_python(dsl::node_of(x).is_guarded() ? dsl::dense_copy(x) : x);
  };
  array.def_prop_ro("ndim", &Array::ndim, "The number of axes.")
      .def_prop_ro("size", &Array::size, "The number of elements.")
      .def_prop_ro("nbytes", &Array::bytes, "The elements times their size.")
      .def_prop_ro("dtype", &Array::dtype, "The type of the elements.")
      .def_prop_ro("device", &Array::device, "Where the array is computed and kept.")
      .def("item", item, "The only element, as a Python number.")
      .def("tolist", to_list, "The elements, as nested lists of Python numbers.")
      .def(
          "to_device",
          [](nb::handle self, nb::handle device, nb::handle stream) {
            if (!stream.is_none())
              fail<ArgumentError>("to_device: takes no stream; each device has its own");
            return array_of(self).to(device_of(device));
          },
          "device"_a, nb::kw_only(), "stream"_a = nb::none(), "The same values on a device.")
      .def(
          "__array_namespace__",
          [](nb::handle /*self*/, const std::optional<std::string>& version) {
            if (version && (*version < "2021.12" || *version > "2025.12"))
              fail<ArgumentError>("Ingot has version 2025.12 of the array API, not {}", *version);
            return nb::module_::import_("ingot");
          },
          nb::kw_only(), "api_version"_a = nb::none())
      .def("__abs__", [](nb::handle self) { return abs(array_of(self)); })
      .def("__bool__", [](nb::handle self) { return nb::bool_(item(self)); })
      .def("__int__", [](nb::handle self) { return converted(self, PyLong_Type); })
      .def("__float__", [](nb::handle self) { return converted(self, PyFloat_Type); })
      .def("__complex__", [](nb::handle self) { return converted(self, PyComplex_Type); })
      .def("__index__",
           [](nb::handle self) {
             if (const DType type = array_of(self).dtype(); !jit::is_integer(type))
               fail<TypeError>("an array of {} is not an integer", to_string(type));
             return converted(self, PyLong_Type);
           })
      .def("__len__", [](nb::handle self) { return text::length("len", array_of(self)); })
      .def("__iter__",
           [](nb::handle self) {
             const Array x = array_of(self);
             const nb::object builtins = nb::module_::import_("builtins");
             const nb::object positions = builtins.attr("range")(text::length("iteration", x));
             eval(x);
             return builtins.attr("map")(to_python(x).attr("__getitem__"), positions);
           })
      .def("__contains__",
           [](nb::handle self, nb::handle value) {
             const nb::object same = self.attr("__eq__")(value);
             return is_array(same) && any(array_of(same)).item<bool>();
           })
      .def("__copy__", same)
      .def("__deepcopy__", same)
      .def("__str__", [](nb::handle self) { return to_string(array_of(self)); })
      .def("__repr__", representation)
      .def("__format__", [](nb::handle self, const nb::str& form) -> nb::object {
        if (nb::len(form) == 0) return nb::str(self);
        return item(self).attr("__format__")(form);
      });
  bind_exchange(module, array);
}

}  // namespace ingot::python

// The class `Array`. Its operators are slots of the type, which Python calls with no lookup.
#include <ingot/creation.h>

#include <bit>

#include <ingot/elementwise.h>
#include <ingot/io.h>
#include <ingot/reductions.h>
#include <ingot/views.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "dsl/core/node.h"
#include "dsl/dynamic/callable.h"
#include "dsl/dynamic/convert.h"
#include "dsl/dynamic/operators.h"
#include "dsl/dynamic/subscripts.h"
#include "dsl/ops/apply.h"
#include "dsl/ops/at_once.h"
#include "dsl/python/arithmetic.h"
#include "dsl/python/deferred.h"
#include "dsl/python/elements.h"
#include "dsl/python/values.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::python {
namespace {

using dynamic::Value;

template <char... letters>
constexpr char symbol[] = {letters..., 0};

/// For a small view. An array without views is better left to fuse with its next update.
bool update_at_once(const dynamic::Operator& infix, Object& target, PyObject* given) {
  const Array* const whole = target.whole_value();
  if (!infix.op || !target.has_views() || whole == nullptr || !dsl::acts_at_once(*whole) ||
      jit::element_count(target.shape()) > dsl::most_written_at_once)
    return false;
  const PlainOperand operand(given);
  if (!operand) return false;
  const Value other =
      (*operand).array() != nullptr ? Value(*(*operand).array()) : Value((*operand).scalar());
  const Value next = apply_in_place(infix, target.peek(), other);
  return write_part(target, {}, *next.get<Array>());
}

bool is_list(PyObject* object) { return PyList_Check(object) || PyTuple_Check(object); }

/// As in NumPy, a series gives a series, and an integer scalar repeats a list. Null if the operator
/// is Ingot's own.
nb::object left_to_other(const dynamic::Operator& infix, PyObject* a, PyObject* b) {
  if (runtime::Trace::current() != nullptr || dsl::History::is_any_open()) return {};
  const auto [own, other] = is_array(a) ? std::pair(a, b) : std::pair(b, a);
  if (takes_over(other)) {
    nb::object result =
        nb::module_::import_("ingot._partners")
            .attr("hand_over")(std::string(infix.symbol), nb::handle(a), nb::handle(b));
    // On the left, it has had its turn.
    return own == b && result.is(nb::not_implemented()) ? nb::object() : result;
  }
  const bool repeats = is_list(other) && infix.op == jit::Op::multiply &&
                       object_of(own).is_scalar && jit::is_integer(object_of(own).peek().dtype());
  return repeats ? nb::not_implemented() : nb::object();
}

/// With `in_place` it writes to the array on the left, unless that is a scalar.
PyObject* operate(const dynamic::Operator& infix, PyObject* a, PyObject* b, bool in_place) {
  return guarded<PyObject*>(nullptr, [&]() -> PyObject* {
    if (infix.op && (!in_place || object_of(a).is_scalar)) {
      if (nb::object number = apply_to_numbers(*infix.op, a, b); number.is_valid())
        return number.release().ptr();
    }
    in_place = in_place && !object_of(a).is_scalar;
    const std::array operands = {a, b};
    if (infix.op && (is_deferred(a) || is_deferred(b))) {
      nb::object result = defer_op(*infix.op, operands, in_place, [&](std::span<const Value> x) {
        return in_place ? apply_in_place(infix, x[0], x[1]) : apply_infix(infix, x[0], x[1]);
      });
      if (result.is_valid()) return result.release().ptr();
    }
    if (in_place && infix.op && update_on_the_spot(*infix.op, a, b)) return Py_NewRef(a);
    // An integer scalar repeats a list.
    if (!in_place && (infix.op != jit::Op::multiply || (!is_list(a) && !is_list(b)))) {
      nb::object result =
          infix.op ? apply_on_the_spot(*infix.op, operands) : multiply_on_the_spot(operands);
      if (result.is_valid()) return result.release().ptr();
    }
    if (!in_place && infix.op && !dynamic::is_bitwise(infix) && !dsl::Checker::is_on()) {
      const PlainOperand left(a);
      const PlainOperand right(b);
      if (left && right) {
        Array result = dsl::apply_operator(*infix.op, std::array{*left, *right});
        end_long_chain(result);
        return to_python(std::move(result)).release().ptr();
      }
    }
    if (in_place) end_deferrals();
    if (in_place && update_at_once(infix, object_of(a), b)) return Py_NewRef(a);
    if (nb::object result = in_place ? nb::object() : left_to_other(infix, a, b); result.is_valid())
      return result.release().ptr();
    Converter converter;
    if (!in_place) converter.evaluate_if_shared();
    Value own;
    in_place ? converter.note(object_of(a).peek())
             : void(own = converter.convert(is_array(a) ? a : b));
    const Value other = converter.try_convert(is_array(a) ? b : a);
    if (!other.is_operand() && !other.is<dynamic::Sequence>()) Py_RETURN_NOTIMPLEMENTED;
    converter.finish();
    if (!in_place) {
      const Value result =
          is_array(a) ? apply_infix(infix, own, other) : apply_infix(infix, other, own);
      if (result.is<Array>()) end_long_chain(*result.get<Array>());
      return converter.result(result, infix.op.has_value()).release().ptr();
    }
    object_of(a).update(
        [&](const Array& old) { return *apply_in_place(infix, old, other).get<Array>(); });
    return Py_NewRef(a);
  });
}

/// An elementwise function of one array.
PyObject* unary(jit::Op op, PyObject* x, const auto& function) {
  return guarded<PyObject*>(nullptr, [&] {
    nb::object result = is_deferred(x)
                            ? defer_op(op, {&x, 1}, false,
                                       [&](std::span<const Value> all) { return function(all[0]); })
                            : apply_on_the_spot(op, {&x, 1});
    if (result.is_valid()) return result.release().ptr();
    Converter converter;
    converter.evaluate_if_shared();
    return converter.result(function(converter.convert(x)), true).release().ptr();
  });
}

template <bool in_place, char... letters>
PyObject* infix(PyObject* a, PyObject* b) {
  static const dynamic::Operator& row = *dynamic::find_infix(symbol<letters...>);
  return operate(row, a, b, in_place);
}

template <bool in_place>
PyObject* power(PyObject* a, PyObject* b, PyObject* modulus) {
  if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
  return infix<in_place, '*', '*'>(a, b);
}

template <char letter>
PyObject* prefix(PyObject* x) {
  static const dynamic::Operator& row = *dynamic::find_prefix(symbol<letter>);
  return unary(*row.op, x, [](const Value& value) { return apply_prefix(row, value); });
}

PyObject* absolute(PyObject* x) {
  return unary(jit::Op::abs, x, [](const Value& value) {
    return dynamic::checked(
        "abs", [&] { return dsl::apply_operator(jit::Op::abs, std::array{value.operand()}); });
  });
}

PyObject* compare(PyObject* a, PyObject* b, int which) {
  constexpr binaryfunc in_pythons_order[] = {infix<false, '<'>,      infix<false, '<', '='>,
                                             infix<false, '=', '='>, infix<false, '!', '='>,
                                             infix<false, '>'>,      infix<false, '>', '='>};
  if (b != Py_None || (which != Py_EQ && which != Py_NE)) return in_pythons_order[which](a, b);
  return guarded<PyObject*>(nullptr, [&] {
    return to_python(full_like(object_of(a).peek(), which == Py_NE, bool_)).release().ptr();
  });
}

Array peek(nb::handle self) { return object_of(self).peek(); }

/// Printing and tests of truth lose no derivative.
nb::object item_to_see(nb::handle self) {
  const Array x = peek(self);
  if (x.ndim() == 0 && !dsl::History::is_any_open() && runtime::Trace::current() == nullptr)
    return to_python(*dynamic::to_number(x));
  if (x.size() != 1)
    fail<ShapeError>("an array of shape {} is not one number; for a truth value use any or all",
                     to_string(x.shape()));
  return to_python(*dynamic::to_number(dsl::detached(reshape(x, {}))));
}

nb::object item(nb::handle self) {
  dsl::History::refuse("item", peek(self));
  return item_to_see(self);
}

/// As one of Python's number types.
nb::object converted(nb::handle self, PyTypeObject& type) {
  const Array x = peek(self);
  dsl::History::refuse(type.tp_name, x);
  if (x.ndim() != 0)
    fail<TypeError>("an array of shape {} does not convert to {}; only one of rank 0 does",
                    to_string(x.shape()), type.tp_name);
  const nb::object number = item_to_see(self);
  return Py_TYPE(number.ptr()) == &type ? number
                                        : nb::handle(reinterpret_cast<PyObject*>(&type))(number);
}

const dsl::Node* known_number(PyObject* self, DType type) {
  if (runtime::Trace::current() != nullptr || dsl::History::is_any_open()) return nullptr;
  const dsl::Node* const number = number_in(self);
  return number != nullptr && number->type() == type ? number : nullptr;
}

PyObject* to_float(PyObject* self) {
  if (const dsl::Node* const number = known_number(self, float64))
    return PyFloat_FromDouble(std::bit_cast<double>(number->attribute_words()[0]));
  return guarded<PyObject*>(nullptr, [&] { return converted(self, PyFloat_Type).release().ptr(); });
}

PyObject* to_index(PyObject* self) {
  if (std::int64_t number = 0; known_integer(self, number)) return PyLong_FromLongLong(number);
  return guarded<PyObject*>(nullptr, [&] {
    if (const DType type = peek(self).dtype(); !jit::is_integer(type))
      fail<TypeError>("an array of {} is not an integer", to_string(type));
    return converted(self, PyLong_Type).release().ptr();
  });
}

int to_bool(PyObject* self) {
  if (const dsl::Node* const number = known_number(self, bool_))
    return number->attribute_words()[0] != 0;
  return guarded(-1, [&] { return PyObject_IsTrue(item_to_see(self).ptr()); });
}

Py_hash_t hash(PyObject* self) {
  return guarded<Py_hash_t>(-1, [&] {
    if (!object_of(self).is_scalar) fail<TypeError>("unhashable type: 'ingot.Array'");
    return PyObject_Hash(item_to_see(self).ptr());
  });
}

/// `ndarray(shape, dtype)` is `empty`.
PyObject* construct(PyObject* /*type*/, PyObject* const* objects, std::size_t count,
                    PyObject* keywords) {
  return guarded<PyObject*>(nullptr, [&] {
    return PyObject_Vectorcall(nb::module_::import_("ingot").attr("empty").ptr(), objects,
                               PyVectorcall_NARGS(count), keywords);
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
    {Py_nb_absolute, reinterpret_cast<void*>(absolute)},
    {Py_nb_index, reinterpret_cast<void*>(to_index)},
    {Py_tp_iter, reinterpret_cast<void*>(iterate)},
    {Py_nb_float, reinterpret_cast<void*>(to_float)},
    {Py_nb_bool, reinterpret_cast<void*>(to_bool)},
    {Py_tp_hash, reinterpret_cast<void*>(hash)},
    {Py_tp_richcompare, reinterpret_cast<void*>(compare)},
    {Py_sq_item, reinterpret_cast<void*>(item_at)},
    {Py_mp_subscript, reinterpret_cast<void*>(get_item)},
    {Py_mp_ass_subscript, reinterpret_cast<void*>(set_item)},
    {Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
    {Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
    {0, nullptr},
};

/// Under `compile`, to ask for it is to capture the array.
nb::object shape_of(nb::handle self) {
  if (runtime::Trace::current() != nullptr) std::ignore = peek(self);
  const jit::Extents shape = object_of(self).shape();
  nb::object extents = nb::steal(PyTuple_New(std::ssize(shape)));
  if (!extents.is_valid()) throw nb::python_error();
  for (int axis = 0; axis < std::ssize(shape); ++axis)
    PyTuple_SET_ITEM(extents.ptr(), axis, nb::int_(shape[axis]).release().ptr());
  return extents;
}

nb::object copied(nb::handle self, const nb::args& /*memo*/) {
  if (nb::object copy = copy_on_the_spot(self.ptr()); copy.is_valid()) return copy;
  Object& source = object_of(self);
  // Lent memory could change beneath a pending copy.
  const Array x = source.peek();
  if (source.memory() != Memory::own && !dsl::node_of(x).is_guarded()) eval(x);
  nb::object copy = to_python(x);
  object_of(copy).is_scalar = source.is_scalar;
  object_of(copy).may_share_its_source = true;
  if (source.is_turned() || source.repeats_elements())
    object_of(copy).lay_out(dense_window(x.shape(), source.window().order()));
  return copy;
}

nb::object to_list(nb::handle self) {
  const Array x = peek(self);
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
  const Array x = peek(self);
  const std::string name = x.device().name();
  std::string text = "Array(";
  for (const char letter : to_string(x))
    text += letter == '\n' ? "\n      " : std::string(1, letter);
  return text +
         fmt::format("{}, dtype={}{})", x.size() == 0 ? ", shape=" + to_string(x.shape()) : "",
                     to_string(x.dtype()), name == "cpu" ? "" : fmt::format(", device='{}'", name));
}

}  // namespace

Object& object_of(nb::handle object) {
  if (!is_array(object))
    fail<TypeError>("expected an Ingot array, not a '{}'", Py_TYPE(object.ptr())->tp_name);
  return own_object(object.ptr());
}

bool can_read(const Array& x) {
  return runtime::Trace::current() == nullptr && dsl::node_of(x).device().has_values();
}

Array array_of(nb::handle object) { return object_of(object).operand(); }

nb::object to_new_array(Array made) {
  nb::object result = to_python(std::move(made));
  Object& object = object_of(result);
  object.is_scalar = false;
  const Array x = object.peek();
  if (const dsl::Node& node = dsl::node_of(x);
      node.kind() == jit::NodeKind::input && x.ndim() > 1) {
    const Window stored = {x.shape(), node.placement()->strides};
    if (!jit::is_row_major(stored.shape, stored.strides) &&
        runtime::has_distinct_elements(stored.shape, stored.strides))
      object.lay_out(dense_window(stored.shape, stored.order()));
  }
  return result;
}

void bind_array(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Object> array(
      module, "Array", nb::type_slots(slots), nb::is_final(), nb::is_weak_referenceable(),
      nb::pooled(),
      "An array that is computed when it is first read. It has views as NumPy's does.");
  type_of_arrays = array.ptr();
  const nb::object model = nb::inst_alloc(array);
  offset_of_objects = nb::inst_ptr<std::byte>(model) - reinterpret_cast<std::byte*>(model.ptr());
  reinterpret_cast<PyTypeObject*>(type_of_arrays)->tp_vectorcall = construct;

  for (const auto [name, part] :
       {std::pair("real", Window::Part::real), {"imag", Window::Part::imag}}) {
    array.def_prop_rw(
        name, [part](nb::handle self) { return part_of(self, part); },
        [part](nb::handle self, nb::handle value) { part_of(self, part)[nb::ellipsis()] = value; },
        "A view of those parts of the elements.");
  }
  array
      .def_prop_rw("shape", shape_of, set_shape,
                   "The extent of each axis. Setting it reshapes the array in place.")
      .def_prop_ro(
          "strides", strides_of,
          "The bytes from one element to the next along each axis, as NumPy would have them.")
      .def_prop_ro("base", base_of, "The array that it is a view of, or None.")
      .def_prop_ro(
          "T",
          [](Object& self) {
            return view_of(self, [](const Array& x) { return permute_dims(x); });
          },
          "A view with the axes reversed.")
      .def_prop_ro(
          "mT", [](Object& self) { return view_of(self, matrix_transpose); },
          "A view with the last two axes swapped.")
      .def_prop_ro(
          "ndim", [](Object& self) { return self.deferral() != nullptr ? 1 : self.peek().ndim(); },
          "The number of axes.")
      .def_prop_ro(
          "size", [](Object& self) { return self.peek().size(); }, "The number of elements.")
      .def_prop_ro(
          "nbytes", [](Object& self) { return self.peek().bytes(); },
          "The elements times their size.")
      .def_prop_ro(
          "dtype",
          [](Object& self) {
            return (self.deferral() != nullptr ? self.everywhere() : self.peek()).dtype();
          },
          "The type of the elements.")
      .def_prop_ro(
          "device", [](Object& self) { return self.peek().device(); },
          "Where the array is computed and kept.")
      .def("item", item, "The only element, as a Python number.")
      .def("item",
           [](nb::handle self, const nb::args& position) {
             const nb::object key =
                 position.size() == 1 ? nb::object(position[0]) : nb::object(position);
             return item(nb::object(PyTuple_Check(key.ptr()) ? self[key] : self.attr("flat")[key]));
           })
      .def("tolist", to_list, "The elements, as nested lists of Python numbers.")
      .def(
          "to_device",
          [](nb::handle self, nb::handle device, nb::handle stream) {
            if (!stream.is_none())
              fail<ArgumentError>("to_device: takes no stream; each device has its own");
            if (peek(self).device() == device_of(device)) return nb::borrow(self);
            nb::object moved = to_python(peek(self).to(device_of(device)));
            object_of(moved).is_scalar = object_of(self).is_scalar;
            return moved;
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
      .def("__int__", [](nb::handle self) { return converted(self, PyLong_Type); })
      .def("__complex__", [](nb::handle self) { return converted(self, PyComplex_Type); })
      .def("__len__", [](nb::handle self) { return dynamic::length("len", peek(self)); })
      .def("__reversed__",
           [](nb::handle self) {
             return nb::iter(self[nb::slice(nb::none(), nb::none(), nb::int_(-1))]);
           })
      .def("__contains__",
           [](nb::handle self, nb::handle value) {
             const nb::object same = self.attr("__eq__")(value);
             return is_array(same) && any(array_of(same)).item<bool>();
           })
      .def("__copy__", copied)
      .def("__deepcopy__", copied)
      .def("__str__", [](nb::handle self) { return to_string(peek(self)); })
      .def("__repr__", representation)
      .def("__format__", [](nb::handle self, const nb::str& form) -> nb::object {
        if (nb::len(form) == 0) return nb::str(self);
        return item_to_see(self).attr("__format__")(form);
      });
  bind_exchange(module, array);
}

}  // namespace ingot::python

#include "dsl/python/values.h"

#include <nanobind/stl/string.h>
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::python {

using dynamic::Sequence;
using dynamic::Value;

namespace {

bool holds_numbers(nb::handle array) {
  const nb::object type = array.attr("dtype");
  return std::string_view("biufc").find(nb::str(type.attr("kind")).c_str()) !=
             std::string_view::npos ||
         nb::str(type.attr("name")).equal(nb::str("bfloat16"));
}

}  // namespace

bool takes_over(nb::handle object) {
  PyObject* const raw = object.ptr();
  if (is_array(object) || PyFloat_Check(raw) || PyLong_Check(raw) || PyTuple_Check(raw) ||
      PyList_Check(raw) || PyUnicode_Check(raw) || PyType_Check(raw) || object.is_none())
    return false;
  if (PyObject_CheckBuffer(raw) != 0) {
    const std::string_view kind = Py_TYPE(raw)->tp_name;
    return kind == "matrix" || (kind == "numpy.ndarray" && !holds_numbers(object));
  }
  return (nb::hasattr(object, "__array_ufunc__") || nb::hasattr(object, "__array_priority__")) &&
         !nb::hasattr(object.type(), "__dlpack__");
}

std::optional<DType> foreign_type(nb::handle object) {
  for (const auto& [python, own] : {std::pair(&PyBool_Type, bool_),
                                    {&PyLong_Type, int64},
                                    {&PyFloat_Type, float64},
                                    {&PyComplex_Type, complex128}}) {
    if (object.ptr() == reinterpret_cast<PyObject*>(python)) return own;
  }
  if (!nb::hasattr(object, PyType_Check(object.ptr()) ? "__array_interface__" : "isalignedstruct"))
    return std::nullopt;
  const auto name =
      nb::cast<std::string>(nb::module_::import_("numpy").attr("dtype")(object).attr("name"));
  for (const DType type : jit::all_types) {
    if (to_string(type) == name) return type;
  }
  fail<TypeError>("Ingot has no type for NumPy's {}", name);
}

namespace {

std::string_view utf8_of(PyObject* string) {
  Py_ssize_t size = 0;
  const char* const bytes = PyUnicode_AsUTF8AndSize(string, &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, static_cast<std::size_t>(size)};
}

}  // namespace

Value Converter::noting(Value value, DType type) {
  has_inexact_ |= jit::kind_of(type) >= jit::Kind::floating;
  return value;
}

void Converter::note(const Array& array) {
  const dsl::Node& node = dsl::node_of(array);
  device_ = node.device().handle();
  has_inexact_ |= jit::kind_of(node.type()) >= jit::Kind::floating;
}

Value Converter::integer(nb::handle object) {
  int overflow = 0;
  const long long small = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  if (overflow == 0) return dynamic::Whole(small);
  const unsigned long long large = PyLong_AsUnsignedLongLong(object.ptr());
  if (PyErr_Occurred() == nullptr) return dynamic::Whole(large);
  PyErr_Clear();
  has_huge_integer_ = true;
  const double rounded = PyLong_AsDouble(object.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return rounded;
}

Value Converter::try_convert(nb::handle object, int depth) {
  PyObject* const raw = object.ptr();
  if (is_array(object)) {
    Object& own = *nb::inst_ptr<Object>(object);
    if (depth == 0 && count_ < objects_.size()) objects_[count_++] = &own;
    const bool reads_now = may_evaluate_ && own.memory() == Memory::shared &&
                           runtime::Trace::current() == nullptr && !dsl::History::is_any_open();
    must_evaluate_ |= reads_now;
    Array array = reads_now ? own.peek() : own.operand();
    note(array);
    return array;
  }
  if (PyFloat_CheckExact(raw)) return noting(PyFloat_AS_DOUBLE(raw), float64);
  if (PyBool_Check(raw)) return raw == Py_True;
  if (PyLong_Check(raw)) return integer(object);
  if (object.is_none()) return dynamic::None{};
  if (raw == Py_Ellipsis) return ellipsis;
  if (PyComplex_CheckExact(raw))
    return noting(dynamic::Complex(PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw)),
                  complex128);
  if (PyUnicode_Check(raw)) return utf8_of(raw);
  if (PyTuple_Check(raw) || PyList_Check(raw) || PyRange_Check(raw)) {
    if (depth > max_rank) fail<ShapeError>("the lists nest more than {} deep", max_rank);
    std::vector<Value> items;
    for (const nb::handle item : object) items.push_back(convert(item, depth + 1));
    return Sequence(PyTuple_Check(raw) ? Sequence::Type::tuple : Sequence::Type::list,
                    std::move(items));
  }
  if (nb::isinstance<Device>(object)) return nb::cast<Device>(object);
  if (DType type{}; nb::try_cast(object, type, false)) return noting(type, type);
  if (const std::optional<DType> type = foreign_type(object)) return noting(*type, *type);
  if (const std::optional<Array> foreign = copy_foreign(object, device_))
    return noting(*foreign, foreign->dtype());
  if (PyFloat_Check(raw)) return noting(PyFloat_AS_DOUBLE(raw), float64);
  if (PyIndex_Check(raw) != 0) return integer(nb::int_(object));
  if (PySequence_Check(raw) != 0 && !PyBytes_Check(raw) && nb::hasattr(object, "__len__"))
    return try_convert(nb::list(object), depth);
  return {};
}

Value Converter::convert(nb::handle object, int depth) {
  Value value = try_convert(object, depth);
  if (value.is<dynamic::Unbound>())
    fail<TypeError>("Ingot takes no argument of type '{}'", Py_TYPE(object.ptr())->tp_name);
  return value;
}

void Converter::finish() const {
  if (has_huge_integer_ && !has_inexact_)
    fail<OverflowError>("the integer does not fit in 64 bits");
}

nb::object Converter::result(const Value& value, bool is_elementwise) const {
  const auto* const array = value.get<Array>();
  if (must_evaluate_) {
    std::vector<Array> arrays;
    if (array != nullptr) arrays.push_back(*array);
    for (std::int64_t k = 0; value.is<Sequence>() && k < value.get<Sequence>()->size(); ++k) {
      if (const Value item = (*value.get<Sequence>())[k]; item.is<Array>())
        arrays.push_back(*item.get<Array>());
    }
    eval(arrays);
  }
  nb::object object = to_python(value);
  const auto operands = std::span(objects_).first(count_);
  if (!is_elementwise || std::ranges::none_of(operands, &Object::is_turned)) return object;
  std::vector<Window> windows;
  for (Object* operand : operands) windows.push_back(operand->window());
  if (const Shape order = common_order(windows, array->ndim()); !std::ranges::is_sorted(order))
    object_of(object).lay_out(dense_window(array->shape(), order));
  return object;
}

nb::object to_python(const Value& value) {
  if (const auto* array = value.get<Array>()) return to_python(*array);
  if (const auto* flag = value.get<bool>()) return nb::bool_(*flag);
  if (const auto* real = value.get<double>()) return nb::float_(*real);
  if (const auto* type = value.get<DType>()) return nb::cast(*type);
  if (const auto* z = value.get<dynamic::Complex>())
    return nb::steal(PyComplex_FromDoubles(z->real(), z->imag()));
  if (const std::optional<dynamic::Wide> whole = value.integer())
    return *whole < 0 ? nb::int_(static_cast<std::int64_t>(*whole))
                      : nb::int_(static_cast<std::uint64_t>(*whole));
  if (!value.is<Sequence>()) return nb::none();
  nb::list items;
  for (const Value& item : value.get<Sequence>()->items()) items.append(to_python(item));
  return nb::tuple(items);
}

}  // namespace ingot::python

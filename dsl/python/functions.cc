// The library's functions: a row of the op table each, or by name from the text language's table.
#include <nanobind/stl/string_view.h>

#include "dsl/apply.h"
#include "dsl/python/values.h"
#include "dsl/text/builtins.h"
#include "dsl/text/function.h"
#include "jit/fail.h"

namespace ingot::python {
namespace {

using text::Value;

const text::Function& find(std::string_view name) {
  const Value found = text::find_builtin(name);
  ensure(found.is<const text::Function*>(), "a function of the text language");
  return **found.get<const text::Function*>();
}

/// Where a call's other libraries' arrays belong: on the device that it names, or with its arrays.
std::optional<Device> device_among(const auto& positional, nb::handle named = {}) {
  PyObject* const given = named.is_valid() ? PyDict_GetItemString(named.ptr(), "device") : nullptr;
  if (given != nullptr && given != Py_None) return device_of(given);
  for (const nb::handle object : positional) {
    if (is_array(object)) return object_of(object).peek().device();
    if (!PyList_Check(object.ptr()) && !PyTuple_Check(object.ptr())) continue;
    for (const nb::handle item : object) {
      if (is_array(item)) return object_of(item).peek().device();
    }
  }
  return std::nullopt;
}

/// The arguments of a function of the text language.
struct Arguments {
  Arguments(const nb::args& positional, const nb::kwargs& named)
      : converter(device_among(positional, named)) {
    converter.evaluate_if_shared();
    values.reserve(positional.size() + named.size());
    list.reserve(values.capacity());
    for (const nb::handle object : positional)
      list.push_back({&values.emplace_back(converter.convert(object)), {}});
    for (const auto [keyword, object] : named)
      list.push_back(
          {&values.emplace_back(converter.convert(object)), nb::cast<std::string_view>(keyword)});
    converter.finish();
  }

  Converter converter;
  std::vector<Value> values;
  std::vector<text::Argument> list;
};

nb::object call(std::string_view name, const nb::args& positional, const nb::kwargs& named) {
  const Arguments arguments(positional, named);
  return arguments.converter.result(find(name)(arguments.list), name == "astype" || name == "clip");
}

nb::object create(std::string_view name, const nb::args& positional, const nb::kwargs& named) {
  return to_new_array(array_of(call(name, positional, named)));
}

/// The first argument is the base, if it is one of Ingot's arrays.
template <bool writable>
nb::object view(std::string_view name, const nb::args& positional, const nb::kwargs& named) {
  if (!is_array(positional[0])) return call(name, positional, named);
  Arguments arguments(positional, named);
  const auto function = [&](const Array& x) {
    arguments.values[0] = x;
    return find(name)(arguments.list);
  };
  return view_of(object_of(positional[0]), function, writable);
}

/// Defines a function of as many objects as there are `Handles`, with no lookup at each call.
template <class... Handles>
void define(nb::module_& module, const std::string& name, std::string_view parameters,
            const std::string& meaning) {
  const auto body = [&function = find(name)](Handles... objects) {
    Converter converter(is_array(std::array{objects...}[0]) ? std::nullopt
                                                            : device_among(std::array{objects...}));
    converter.evaluate_if_shared();
    const std::array values = {converter.convert(objects)...};
    converter.finish();
    return std::apply(
        [&](const auto&... each) {
          return converter.result(function(std::array{text::Argument{&each, {}}...}), true);
        },
        values);
  };
  module.def(name.c_str(), body,
             nb::sig(fmt::format("def {}({}, /) -> Array", name, parameters).c_str()),
             meaning.c_str());
}

}  // namespace

void bind_functions(nb::module_& module) {
  using Handle = nb::handle;
  for (const char* name : {"apply", "call"}) module.def(name, call);
  module.def("create", create).def("view", view<true>).def("read_only_view", view<false>);
  // A function pickles as its name.
  nb::module_::import_("copyreg").attr("pickle")(
      nb::handle(module.attr("call")).type(),
      nb::module_::import_("operator").attr("attrgetter")("__qualname__"));
  for (const jit::OpInfo& op : jit::public_ops()) {
    if (op.op == jit::Op::real || op.op == jit::Op::imag) continue;
    const std::string name(op.name);
    const std::string meaning =
        fmt::format("`{}` of each element. Arguments broadcast, and promote as in NumPy 2.", name);
    if (op.arity == 1) define<Handle>(module, name, "x", meaning);
    if (op.arity == 2) define<Handle, Handle>(module, name, "x1, x2", meaning);
    if (op.arity == 3) define<Handle, Handle, Handle>(module, name, "x1, x2, x3", meaning);
  }
  define<Handle, Handle, Handle>(
      module, "where", "condition, x1, x2",
      "`x1` where the bool `condition` holds, else `x2`. The arm not taken leaves no trace.");
}

}  // namespace ingot::python

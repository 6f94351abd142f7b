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

nb::object call(std::string_view name, const nb::args& positional, const nb::kwargs& named) {
  Converter converter;
  std::vector<Value> values;
  std::vector<text::Argument> arguments;
  values.reserve(positional.size() + named.size());
  arguments.reserve(values.capacity());
  for (const nb::handle object : positional)
    arguments.push_back({&values.emplace_back(converter.convert(object)), {}});
  for (const auto [keyword, object] : named)
    arguments.push_back(
        {&values.emplace_back(converter.convert(object)), nb::cast<std::string_view>(keyword)});
  converter.finish();
  return to_python(find(name)(arguments));
}

/// Defines a function of as many objects as there are `Handles`, with no lookup at each call.
template <class... Handles>
void define(nb::module_& module, const std::string& name, std::string_view parameters,
            const std::string& meaning) {
  const auto body = [&function = find(name)](Handles... objects) {
    Converter converter;
    const std::array values = {converter.convert(objects)...};
    converter.finish();
    return std::apply(
        [&](const auto&... each) {
          return to_python(function(std::array{text::Argument{&each, {}}...}));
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
  // A function pickles as its name.
  nb::module_::import_("copyreg").attr("pickle")(
      nb::handle(module.attr("call")).type(),
      nb::module_::import_("operator").attr("attrgetter")("__qualname__"));
  for (const jit::OpInfo& op : jit::public_ops()) {
    const std::string name(op.name);
    const std::string meaning =
        fmt::format("`{}` of each element. Arguments broadcast, and promote as in NumPy 2.", name);
    if (op.arity == 1) define<Handle>(module, name, "x", meaning);
    if (op.arity == 2) define<Handle, Handle>(module, name, "x1, x2", meaning);
    if (op.arity == 3) define<Handle, Handle, Handle>(module, name, "x1, x2, x3", meaning);
  }
  for (const char* name : {"select", "where"}) {
    define<Handle, Handle, Handle>(
        module, name, "condition, x1, x2",
        "`x1` where the bool `condition` holds, else `x2`. The arm not taken leaves no trace.");
  }
}

}  // namespace ingot::python

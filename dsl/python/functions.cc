// The registry's functions, as built-in functions of Python.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>
#include <memory_resource>

#include "dsl/ops/apply.h"
#include "dsl/ops/at_once.h"
#include "dsl/ops/update.h"
#include "dsl/python/arithmetic.h"
#include "dsl/python/deferred.h"
#include "dsl/python/plain.h"
#include "dsl/python/values.h"
#include "dsl/registry/registry.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/device/backend.h"

namespace ingot::python {
namespace {

using dynamic::Value;

/// What NumPy would make of a function's result.
enum class Outcome : std::uint8_t {
  computed,     ///< At rank 0 it is a scalar.
  elementwise,  ///< The same, and it lies in the order of its operands.
  created,      ///< It is never a scalar.
  on_host,      ///< It holds no array, so the call needs no device.
  view,
  read_only_view,
};

/// It takes the arguments and the one keyword, or null; and gives null for a call that it leaves.
using Shortcut = std::function<nb::object(Objects objects, PyObject* keyword)>;

/// It lasts as long as the process.
struct Binding {
  const dynamic::Callable& function;
  Outcome outcome;
  /// The named tuple of a function with several results, or None.
  nb::object results;
  /// What takes the calls that it cannot, or None.
  nb::object otherwise;
  /// A quicker way with the commonest calls, if there is one.
  Shortcut shortcut;
  std::string name;
  std::string doc;
  PyMethodDef method = {};
};

/// Where a call's other libraries' arrays belong, if it has an array of Ingot's.
std::optional<Device> device_among(Objects objects) {
  for (const nb::handle object : objects) {
    if (is_array(object)) return object_of(object).peek().device();
    if (!PyList_Check(object.ptr()) && !PyTuple_Check(object.ptr())) continue;
    for (const nb::handle item : object) {
      if (is_array(item)) return object_of(item).peek().device();
    }
  }
  return std::nullopt;
}

/// One call. The last of its objects go with the keywords.
class Invocation {
 public:
  Invocation(Objects objects, nb::handle keywords) : objects_(objects) {
    const std::size_t named = keywords.is_valid() ? nb::len(keywords) : 0;
    arguments_.resize(objects.size() - named);
    for (std::size_t k = 0; k < named; ++k)
      arguments_.push_back({nullptr, nb::cast<std::string_view>(keywords[k])});
  }

  /// Whether the function can take the call, and no other library should.
  [[nodiscard]] bool suits(const Binding& binding) const {
    return binding.function.fits(arguments_) && std::ranges::none_of(objects_, takes_over);
  }

  nb::object run(const Binding& binding) {
    Converter converter(binding.outcome == Outcome::on_host ? runtime::host_device().handle()
                                                            : device());
    converter.evaluate_if_shared();
    values_.reserve(objects_.size());
    for (std::size_t k = 0; k < objects_.size(); ++k)
      arguments_[k].value = &values_.emplace_back(converter.convert(objects_[k]));
    converter.finish();

    const std::size_t base = position_of("x").value_or(0);
    if (binding.outcome >= Outcome::view && base < objects_.size() && is_array(objects_[base])) {
      const auto of = [&](const Array& x) {
        values_[base] = x;
        return binding.function(arguments_);
      };
      return view_of(object_of(objects_[base]), of, binding.outcome == Outcome::view);
    }
    const Value value = binding.function(arguments_);
    // A program may test a matrix by catching the error, and a factorisation fuses with nothing.
    if (binding.function.name().starts_with("linalg.") && value.is<Array>() &&
        dsl::acts_at_once(*value.get<Array>()))
      dsl::settle_checks(*value.get<Array>());
    nb::object result = converter.result(value, binding.outcome == Outcome::elementwise);
    if (binding.outcome == Outcome::created || is_given_its_shape(binding.function, value))
      return to_new_array(array_of(result));
    return binding.results.is_none() ? result : binding.results(*result);
  }

 private:
  [[nodiscard]] std::optional<std::size_t> position_of(std::string_view keyword) const {
    const auto found = std::ranges::find(arguments_, keyword, &dynamic::CallArgument::keyword);
    return found == arguments_.end() ? std::nullopt : std::optional(found - arguments_.begin());
  }

  [[nodiscard]] std::optional<Device> device() const {
    if (const auto named = position_of("device"); named && objects_[*named] != Py_None)
      return device_of(objects_[*named]);
    return !objects_.empty() && is_array(objects_[0]) ? std::nullopt : device_among(objects_);
  }

  /// `zeros(())` is an array of rank 0, and no scalar.
  [[nodiscard]] bool is_given_its_shape(const dynamic::Callable& function,
                                        const Value& result) const {
    if (!result.is<Array>() || result.get<Array>()->ndim() > 0) return false;
    const dynamic::Call call(function, arguments_);
    return call.has("shape") || call.has("size");
  }

  Objects objects_;
  std::array<std::byte, 512> stack_;
  std::pmr::monotonic_buffer_resource memory_{stack_.data(), stack_.size()};
  std::pmr::vector<dynamic::CallArgument> arguments_{&memory_};
  std::pmr::vector<Value> values_{&memory_};
};

// Each function's `self` is a module of its own that holds its binding. Python takes a built-in
// whose `self` is a module for a plain function: it shows its signature, and pickles it by name.
PyModuleDef holder = {.m_base = PyModuleDef_HEAD_INIT, .m_name = "ingot", .m_size = sizeof(void*)};

const Binding*& binding_in(PyObject* self) {
  return *static_cast<const Binding**>(PyModule_GetState(self));
}

/// Null unless the operands need no conversion.
nb::object apply_plainly(jit::Op op, Objects objects) {
  if (nb::object result = apply_on_the_spot(op, objects); result.is_valid()) return result;
  if (std::ranges::any_of(objects, is_deferred)) {
    return defer_op(op, objects, false, [&](std::span<const Value> x) {
      return dsl::apply(
          op, std::span<const Operand>(std::array{x.front().operand(), x.back().operand()})
                  .first(x.size()));
    });
  }
  const PlainOperand first(objects.front());
  if (!first) return {};
  if (objects.size() == 1) return to_python(dsl::apply(op, std::span(&*first, 1)));
  const PlainOperand second(objects.back());
  return second ? to_python(dsl::apply(op, std::array{*first, *second})) : nb::object();
}

Shortcut formula_for(const dynamic::Callable& function, int arity) {
  const auto call = [&function](std::span<const Array> operands) {
    const std::array<Value, 2> values = {operands.front(), operands.back()};
    const std::array<dynamic::CallArgument, 2> arguments = {
        {{values.data(), {}}, {&values[1], {}}}};
    return *function(std::span(arguments).first(operands.size())).get<Array>();
  };
  return [formula = Recipe::Formula{arity, call}](Objects objects, PyObject* keyword) mutable {
    return keyword == nullptr && std::ssize(objects) == formula.arity
               ? apply_on_the_spot(formula, objects)
               : nb::object();
  };
}

Shortcut shortcut_for(const dynamic::Callable& function, Outcome outcome) {
  using jit::Op;
  const std::string_view name = function.name();
  const auto ops = jit::public_ops();
  if (const auto row = std::ranges::find(ops, name, &jit::OpInfo::name); row != ops.end()) {
    return [op = row->op, arity = row->arity](Objects objects, PyObject* keyword) {
      return keyword == nullptr && std::ssize(objects) == arity ? apply_plainly(op, objects)
                                                                : nb::object();
    };
  }
  constexpr std::pair<std::string_view, Op> reductions[] = {
      {"sum", Op::add},       {"prod", Op::multiply}, {"min", Op::minimum}, {"max", Op::maximum},
      {"argmin", Op::argmin}, {"argmax", Op::argmax}, {"all", Op::minimum}, {"any", Op::maximum}};
  for (const auto& [own, op] : reductions) {
    if (own != name) continue;
    return [op, needs_bools = name == "all" || name == "any"](Objects objects, PyObject* keyword) {
      if (keyword != nullptr && PyUnicode_CompareWithASCIIString(keyword, "axis") != 0)
        return nb::object();
      return reduce_on_the_spot(op, needs_bools, objects[0],
                                objects.size() > 1 ? objects[1] : Py_None);
    };
  }
  if (outcome == Outcome::elementwise && function.signature() == "x")
    return formula_for(function, 1);
  if (outcome == Outcome::elementwise && function.signature() == "x1, x2")
    return formula_for(function, 2);
  constexpr std::pair<std::string_view, nb::object (*)(PyObject*)> of_one_argument[] = {
      {"count_nonzero", count_on_the_spot},
      {"empty", zeros_on_the_spot},
      {"linalg.norm", norm_on_the_spot},
      {"zeros", zeros_on_the_spot}};
  for (const auto& [own, quick] : of_one_argument) {
    if (own != name) continue;
    return [quick](Objects objects, PyObject* /*keyword*/) {
      return objects.size() == 1 ? quick(objects[0]) : nb::object();
    };
  }
  if (name == "inner" || name == "vdot" || name == "vecdot") {
    return [](Objects objects, PyObject* keyword) {
      const auto is_vector = [](PyObject* x) { return is_array(x) && own_object(x).rank() == 1; };
      return keyword == nullptr && objects.size() == 2 && std::ranges::all_of(objects, is_vector)
                 ? multiply_on_the_spot(objects)
                 : nb::object();
    };
  }
  if (name != "dot" && name != "matmul") return {};
  return [](Objects objects, PyObject* keyword) {
    return keyword == nullptr && objects.size() == 2 ? multiply_on_the_spot(objects) : nb::object();
  };
}

PyObject* call(PyObject* self, PyObject* const* objects, Py_ssize_t count, PyObject* keywords) {
  return guarded<PyObject*>(nullptr, [&] {
    const Objects all(objects, count + (keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0));
    const Binding& binding = *binding_in(self);
    if (binding.shortcut && count > 0 && all.size() <= 2 && !dsl::Checker::is_on()) {
      PyObject* const keyword = keywords != nullptr ? PyTuple_GET_ITEM(keywords, 0) : nullptr;
      if (nb::object result = binding.shortcut(all, keyword); result.is_valid())
        return result.release().ptr();
    }
    Invocation invocation(all, keywords);
    if (!binding.otherwise.is_none() && !invocation.suits(binding))
      return PyObject_Vectorcall(binding.otherwise.ptr(), objects, count, keywords);
    return invocation.run(binding).release().ptr();
  });
}

/// Python reads a built-in's signature from its doc, where a default must be a literal. So a dtype
/// is shown as None, which selects it.
std::string doc_of(const dynamic::Callable& function, std::string_view name) {
  std::string signature(function.signature());
  for (const DType type : jit::all_types) {
    const std::string written = fmt::format("={}", to_string(type));
    if (const std::size_t at = signature.find(written); at != std::string::npos)
      signature.replace(at, written.size(), "=None");
  }
  return fmt::format("{}({})\n--\n\n{}", name, signature, function.help());
}

nb::object make_function(std::string_view name, Outcome outcome, nb::object results,
                         nb::handle module, nb::object otherwise) {
  const dynamic::Callable& function = registry::find(name);
  name.remove_prefix(name.find('.') + 1);
  auto* const binding = new Binding{function,
                                    outcome,
                                    std::move(results),
                                    std::move(otherwise),
                                    shortcut_for(function, outcome),
                                    std::string(name),
                                    doc_of(function, name)};
  binding->method = {binding->name.c_str(),
                     reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)),
                     METH_FASTCALL | METH_KEYWORDS, binding->doc.c_str()};
  const nb::object self = nb::steal(PyModule_Create(&holder));
  if (!self.is_valid()) throw nb::python_error();
  binding_in(self.ptr()) = binding;
  return nb::steal(PyCFunction_NewEx(&binding->method, self.ptr(), module.ptr()));
}

}  // namespace

void bind_functions(nb::module_& module) {
  using namespace nb::literals;
  nb::enum_<Outcome>(module, "Outcome")
      .value("computed", Outcome::computed)
      .value("elementwise", Outcome::elementwise)
      .value("created", Outcome::created)
      .value("on_host", Outcome::on_host)
      .value("view", Outcome::view)
      .value("read_only_view", Outcome::read_only_view);
  module.def("function", make_function, "name"_a, "outcome"_a, "results"_a.none(), "module"_a,
             "otherwise"_a.none());
  module.def("method",
             [](nb::handle function) { return nb::steal(PyInstanceMethod_New(function.ptr())); });
  for (const auto& [name, quick] : {std::pair("small_copy", &copy_on_the_spot),
                                    std::pair("small_zeros_like", &zeros_like_on_the_spot)}) {
    const auto or_none = [quick](nb::handle x) {
      nb::object result = quick(x.ptr());
      return result.is_valid() ? result : nb::none();
    };
    module.def(name, or_none, "x"_a.none());
  }
  module.def("takes_over", takes_over, "object"_a.none());
  // The module's other functions pickle as their names too.
  nb::module_::import_("copyreg").attr("pickle")(
      nb::handle(module.attr("function")).type(),
      nb::module_::import_("operator").attr("attrgetter")("__qualname__"));
}

}  // namespace ingot::python

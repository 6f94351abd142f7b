// Loops, branches and batches of Python functions, which take and give lists of arrays.
#include <ingot/control.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "dsl/core/recording.h"
#include "dsl/python/values.h"

namespace ingot::python {
namespace {

using dsl::Arrays;
using dsl::Flags;
using Bound = std::variant<std::int64_t, Array>;

detail::ArrayFunction function_of(nb::handle f) {
  return [f](std::span<const Array> arguments) {
    const WithGil gil;
    std::optional<Tracing> tracing;
    if (dsl::Recording::is_open()) tracing.emplace();
    return nb::cast<Arrays>(f(Arrays(arguments.begin(), arguments.end())));
  };
}

Operand operand_of(const Bound& bound) {
  return std::visit([](const auto& each) { return Operand(each); }, bound);
}

/// A history may let go of the rule on any thread.
detail::DerivativeRule rule_of(nb::object rule, bool is_reverse) {
  if (rule.is_none()) return {};
  const std::shared_ptr<PyObject> held(rule.release().ptr(), [](PyObject* ended) {
    const WithGil gil;
    Py_DECREF(ended);
  });
  return {[held](const Arrays& arguments, const Arrays& changes) {
            const WithGil gil;
            return nb::cast<Arrays>(nb::handle(held.get())(arguments, changes));
          },
          is_reverse};
}

}  // namespace

void bind_control(nb::module_& module) {
  using Released = nb::call_guard<WithoutGil>;
  using namespace nb::literals;
  module.def("is_recording", dsl::Recording::is_open);
  module.def(
      "scan",
      [](nb::handle f, const Arrays& init, const Flags& numbers, const Arrays& xs,
         std::optional<std::int64_t> length, bool reverse) {
        return detail::scan(function_of(f), {init, numbers}, xs, {length, reverse});
      },
      "f"_a, "init"_a, "numbers"_a, "xs"_a, "length"_a.none(), "reverse"_a, Released());
  module.def(
      "while_loop",
      [](nb::handle test, nb::handle body, const Arrays& init, const Flags& numbers) {
        return detail::while_loop(function_of(test), function_of(body), {init, numbers});
      },
      Released());
  module.def(
      "fori_loop",
      [](const Bound& lower, const Bound& upper, nb::handle body, const Arrays& init,
         const Flags& numbers) {
        return detail::fori_loop(operand_of(lower), operand_of(upper), function_of(body),
                                 {init, numbers});
      },
      Released());
  module.def(
      "cond",
      [](const Array& predicate, nb::handle if_true, nb::handle if_false) {
        return detail::cond(
            predicate, [&](bool which) { return function_of(which ? if_true : if_false)({}); });
      },
      Released());
  module.def(
      "vmap",
      [](nb::handle f, const Arrays& arguments, const std::vector<BatchAxis>& in_axes,
         nb::handle out_axis) {
        return detail::vmap(function_of(f), arguments, in_axes, [&](std::size_t k) {
          const WithGil gil;
          return nb::cast<BatchAxis>(out_axis(k));
        });
      },
      Released());
  module.def(
      "call_with_rule",
      [](nb::handle f, const Arrays& arguments, nb::object rule, bool is_reverse) {
        return detail::call_with_rule(function_of(f), arguments,
                                      rule_of(std::move(rule), is_reverse));
      },
      "f"_a, "arguments"_a, "rule"_a.none(), "is_reverse"_a);
  module.def("jacobian", [](nb::handle f, const Arrays& arguments, bool forward) {
    return detail::jacobian(function_of(f), arguments, forward);
  });
}

}  // namespace ingot::python

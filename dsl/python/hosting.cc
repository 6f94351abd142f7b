// Text programs, deadlines, the checking mode and profiles.
#include <ingot/profile.h>
#include <ingot/program.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "dsl/core/checker.h"
#include "dsl/core/origin.h"
#include "dsl/python/values.h"
#include "jit/support/fail.h"
#include "runtime/support/polling.h"

namespace ingot::python {
namespace {

using namespace nb::literals;

std::string users_line() {
  if (PyGILState_GetThisThreadState() == nullptr) return "";
  const WithGil gil;
  return nb::cast<std::string>(nb::module_::import_("ingot._debugging").attr("users_line")());
}

std::vector<Array> run(const Program& program, const nb::dict& given,
                       std::optional<std::int64_t> max_bytes, std::optional<double> max_work) {
  Converter converter;
  std::vector<Program::Input> inputs;
  for (const auto [key, object] : given) {
    const auto name = nb::cast<std::string>(key);
    const dynamic::Value value = converter.convert(object);
    if (!value.is_operand())
      fail<TypeError>("the input '{}' must be an array or a number, not {}", name, describe(value));
    inputs.push_back(value.is<Array>() ? Program::Input{name, *value.get<Array>()}
                                       : Program::Input{name, value.scalar()});
  }
  converter.finish();
  const WithoutGil released;
  if (!max_bytes && !max_work) return program.run(inputs);
  return program.run(inputs, {max_bytes.value_or(INT64_MAX), max_work.value_or(INFINITY)});
}

/// A `StopScope` from `enter` until `leave`. Another thread may cancel it at any time.
struct Stop {
  std::stop_source source;
  std::optional<StopScope> scope;
};

struct Profiling {
  std::optional<Profile> profile{std::in_place};
};

}  // namespace

void bind_hosting(nb::module_& module) {
  dsl::interpreter_place = users_line;
  module.def("exchange_checking", dsl::Checker::exchange);
  module.def("leave_checking", dsl::Checker::leave);
  nb::class_<Program>(module, "Program")
      .def(nb::init<std::string_view, std::string_view>())
      .def("inputs", &Program::inputs)
      .def("run", run, "inputs"_a, "max_bytes"_a.none(), "max_work"_a.none());
  nb::class_<Stop>(module, "Stop")
      .def(nb::init())
      .def("enter",
           [](Stop& self, double seconds) {
             if (self.scope)
               fail<ArgumentError>("a deadline is in use already; make one for each thread");
             self.scope.emplace(std::chrono::duration<double>(seconds), self.source.get_token());
           })
      .def("leave", [](Stop& self) { self.scope.reset(); })
      .def("cancel", [](Stop& self) { self.source.request_stop(); });
  nb::class_<Profiling>(module, "Profiling")
      .def(nb::init())
      .def("finish",
           [](Profiling& self) {
             const ProfileReport report = self.profile.value().report();
             nb::list launches;
             for (const auto& [name, expression, device, bytes, count, seconds, share] :
                  report.launches)
               launches.append(
                   nb::make_tuple(name, expression, device, bytes, count, seconds, share));
             return nb::make_tuple(launches, report.planning_seconds, report.compiling_seconds,
                                   to_string(report));
           })
      .def("close", [](Profiling& self) { self.profile.reset(); });
}

}  // namespace ingot::python

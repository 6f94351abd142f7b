// Functions of Python functions, which take and give lists of arrays.
#include <ingot/gradients.h>
#include <ingot/prepared.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <ingot/export.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <algorithm>

#include "dsl/core/checker.h"
#include "dsl/core/fill.h"
#include "dsl/core/node.h"
#include "dsl/inspect/dump.h"
#include "dsl/python/values.h"
#include "jit/support/fail.h"

namespace ingot::python {
namespace {

using Arrays = std::vector<Array>;

Arrays call(nb::handle f, std::span<const Array> arguments) {
  const WithGil gil;
  return nb::cast<Arrays>(f(Arrays(arguments.begin(), arguments.end())));
}

/// It is given its function at each call, so that it holds no reference which the collector cannot
/// see.
class PreparedFunction {
 public:
  explicit PreparedFunction(Device device)
      : prepared_([this](std::span<const Array> arguments) { return trace(arguments); },
                  {.device = device}),
        device_(device) {}

  Arrays run(nb::handle f, const nb::list& given) {
    Converter converter(device_);
    converter.evaluate_if_shared();
    std::vector<dynamic::Value> values;
    for (const nb::handle object : given) values.push_back(converter.convert(object));
    converter.finish();
    std::vector<Argument> arguments;
    for (const dynamic::Value& value : values) {
      if (!value.is_operand())
        fail<TypeError>("a compiled function takes arrays and numbers, not {}; capture the rest",
                        describe(value));
      arguments.push_back(value.is<Array>() ? Argument(*value.get<Array>())
                                            : Argument(value.scalar()));
    }
    f_ = f;
    const WithoutGil released;
    return prepared_(arguments);
  }

  /// Whether its traces hold for one call alone.
  bool is_spent = false;

 private:
  Arrays trace(std::span<const Array> arguments) {
    const Tracing tracing;
    Arrays results = call(f_, arguments);
    is_spent |= Tracing::has_read_lent_memory();
    return results;
  }

  nb::handle f_;
  Prepared prepared_;
  Device device_;
};

struct Pullback {
  std::function<Arrays(const Arrays&)> apply;
};

std::string dump(nb::handle f, const Arrays& models, std::string_view stage,
                 std::string_view target) {
  constexpr std::string_view stages[] = {"graph", "dot", "plan", "kernel", "source", "asm"};
  const auto* const found = std::ranges::find(stages, stage);
  if (found == std::end(stages))
    fail<ArgumentError>("dump: the stage is graph, dot, plan, kernel, source or asm; not '{}'",
                        stage);
  const dsl::Dump dump(target);
  const DeviceScope scope(dump.device());
  Arrays inputs;
  for (const Array& model : models)
    inputs.push_back(dump.input(model.shape(), model.dtype(), Layout().strides_for(model.shape())));
  std::ignore = dsl::eval_row_major(call(f, inputs));
  return dump.render(static_cast<Stage>(found - stages));
}

using Extents = decltype(ExportArgument::shape);

void export_to(nb::handle f, const std::string& path,
               const std::vector<std::tuple<std::string, DType, Extents>>& given,
               const std::vector<std::tuple<std::string, std::int64_t, std::int64_t>>& sizes,
               const std::string& name, const std::string& target,
               const std::vector<std::string>& instructions) {
  std::vector<ExportArgument> arguments;
  arguments.reserve(given.size());
  for (const auto& [own, dtype, shape] : given) arguments.push_back({own, dtype, shape});
  ExportOptions options = {.name = name, .target = target, .instructions = instructions};
  for (const auto& [own, least, most] : sizes) options.sizes.push_back({own, least, most});
  const auto trace = [&](std::span<const Array> placeholders) {
    const Tracing tracing;
    return call(f, placeholders);
  };
  export_function(Prepared(trace, {.device = Device("cpu")}), arguments, path, options);
}

}  // namespace

void bind_transforms(nb::module_& module) {
  nb::class_<PreparedFunction>(module, "Prepared")
      .def(nb::init<Device>())
      .def("__call__", &PreparedFunction::run)
      .def_ro("is_spent", &PreparedFunction::is_spent);
  module.def("export", export_to);
  nb::class_<Pullback>(module, "Pullback")
      .def("__call__", [](const Pullback& self, const Arrays& cotangents) {
        Arrays gradients = self.apply(cotangents);
        if (const dsl::CheckedCall call("a gradient"); call.is_judge()) {
          for (const Array& each : gradients) dsl::CheckedCall::judge(dsl::node_of(each));
        }
        return gradients;
      });
  module.def("vjp", [](nb::handle f, const Arrays& arguments) {
    VjpResult result = detail::vjp(std::bind_front(call, f), arguments);
    return std::pair(std::move(result.values), Pullback{std::move(result.pullback)});
  });
  module.def("jvp", [](nb::handle f, const Arrays& arguments, const Arrays& tangents) {
    JvpResult result = detail::jvp(std::bind_front(call, f), arguments, tangents);
    return std::pair(std::move(result.values), std::move(result.tangents));
  });
  module.def("dump", dump);
  module.def("can_read", [](Object& x) { return can_read(x.peek()); });
  module.def("is_transforming",
             [] { return runtime::Trace::current() != nullptr || dsl::History::is_any_open(); });
}

}  // namespace ingot::python

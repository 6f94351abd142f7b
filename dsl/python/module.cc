// The module itself, with its types, devices, counters, settings and files.
#include <ingot/ingot.h>
#include <ingot/table.h>

#include <variant>

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "dsl/dynamic/callable.h"
#include "dsl/io/npz.h"
#include "dsl/ops/fast_math.h"
#include "dsl/python/spares.h"
#include "dsl/python/values.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"
#include "runtime/device/compile_mode.h"
#include "runtime/observe/libraries.h"

namespace ingot::python {
namespace {

using namespace nb::literals;
using Released = nb::call_guard<WithoutGil>;

/// The calls that were left to NumPy. The GIL guards it.
constinit std::int64_t numpy_calls = 0;

template <void (*function)(Device)>
void on_device(nb::handle given) {
  const Device device = device_of(given);
  const WithoutGil released;
  function(device);
}

template <auto setter>
void set_path(nb::handle path) {
  setter(path.is_none() ? std::nullopt
                        : std::optional(nb::cast<std::string>(
                              nb::module_::import_("os").attr("fspath")(path))));
}

/// Whether it is the type, or a name of Python's or NumPy's for it.
bool names_type(nb::handle object, DType type) {
  if (DType own{}; nb::try_cast(object, own, false)) return own == type;
  if (nb::isinstance<nb::str>(object))
    return dynamic::parse_dtype(nb::cast<std::string_view>(object)) == type;
  try {
    return foreign_type(object) == type;
  } catch (const TypeError&) {
    return false;
  }
}

/// Anything but an array is a tree of them.
PyObject* evaluate(PyObject* /*module*/, PyObject* const* objects, Py_ssize_t count) {
  return guarded<PyObject*>(nullptr, [&] {
    if (count == 0) fail<TypeError>("eval: takes at least one argument");
    if (count == 1 && is_array(objects[0])) {
      const Array x = object_of(objects[0]).peek();
      eval(std::span(&x, 1));
      return Py_NewRef(objects[0]);
    }
    std::vector<Array> arrays;
    arrays.reserve(count);
    for (const nb::handle object : std::span(objects, count)) {
      if (is_array(object)) {
        arrays.push_back(object_of(object).peek());
        continue;
      }
      for (const nb::handle leaf : nb::module_::import_("ingot._trees").attr("leaves")(object)) {
        if (is_array(leaf)) arrays.push_back(object_of(leaf).peek());
      }
    }
    eval(arrays);
    return Py_NewRef(objects[0]);
  });
}

void bind_types(nb::module_& module) {
  nb::enum_<DType> types(module, "DType", "The type of an array's elements.");
  for (const DType type : jit::all_types) types.value(std::string(to_string(type)).c_str(), type);
  types.def("__str__", [](DType type) { return to_string(type); })
      .def("__repr__", [](DType type) { return "ingot." + std::string(to_string(type)); })
      .def(
          "__eq__", [](DType type, nb::handle other) { return names_type(other, type); },
          "other"_a.none())
      .def(
          "__ne__", [](DType type, nb::handle other) { return !names_type(other, type); },
          "other"_a.none())
      .def_prop_ro("itemsize", itemsize, "The bytes in one element.");
}

void bind_devices(nb::module_& module) {
  nb::class_<Device>(
      module, "Device",
      "Where arrays live, by a name such as 'cpu', 'cuda:1' or 'opencl'. A name serves as one too.")
      .def(nb::init<std::string_view>())
      .def(
          "__eq__",
          [](Device self, nb::handle other) {
            return nb::isinstance<Device>(other) ? self == nb::cast<Device>(other)
                                                 : nb::cast(self.name()).equal(other);
          },
          "other"_a.none())
      .def("__hash__", [](Device self) { return nb::hash(nb::cast(self.name())); })
      .def("__str__", &Device::name)
      .def("__repr__", [](Device self) { return "ingot.Device('" + self.name() + "')"; })
      .def("__reduce__", [](Device self) {
        return nb::make_tuple(nb::type<Device>(), nb::make_tuple(self.name()));
      });
  module.def(
      "devices",
      [] {
        std::vector<Device> usable;
        for (const DeviceInfo& each : devices()) {
          if (each.available) usable.emplace_back(each.name);
        }
        return usable;
      },
      Released(), "The devices of this machine that can be used.");
  module.def("default_device", default_device, "Where new arrays go.");
  module.def(
      "set_default_device", [](nb::handle device) { set_default_device(device_of(device)); },
      "device"_a, "Chooses where new arrays go.");
  module.def("synchronize", on_device<synchronize>, "device"_a = nb::none(),
             "Waits for all that has been evaluated on a device.");
  module.def("threads", threads, "How many threads a CPU kernel may use.");
  module.def("set_threads", set_threads, "count"_a,
             "Chooses how many threads a CPU kernel may use.");
}

void bind_counters(nb::module_& module) {
  module.def(
      "stats",
      [] {
        const Stats now = stats();
        return std::map<std::string, std::variant<std::int64_t, double>>{
            {"launches", now.launches},
            {"kernels", now.kernels},
            {"compiles", now.compiles},
            {"peak_bytes", now.peak_bytes},
            {"bytes_written", now.bytes_written},
            {"transfers", now.transfers},
            {"allocations", now.allocations},
            {"plans", now.plans},
            {"planning_seconds", now.planning_seconds},
            {"compiling_seconds", now.compiling_seconds},
            {"interpreted", now.interpreted},
            {"unplanned", now.unplanned},
            {"numpy_calls", numpy_calls}};
      },
      "The counts of work since the start, or since `reset_stats`.");
  module.def(
      "reset_stats",
      [] {
        drop_spares();
        reset_stats();
        numpy_calls = 0;
      },
      "Starts the counts again.");
  module.def("note_numpy_call", [] { ++numpy_calls; });
  module.def("add_library_folder", runtime::add_library_folder);
  module.def(
      "trim",
      [](nb::handle device) {
        drop_spares();
        trim(device_of(device));
      },
      "device"_a = nb::none(), "Gives a device's cached memory back to the system.");
  module.def(
      "set_memory_limit",
      [](std::optional<std::size_t> bytes, nb::handle device) {
        drop_spares();
        set_memory_limit(bytes, device_of(device));
      },
      "limit"_a.none(), "device"_a = nb::none(),
      "Makes an allocation past this many bytes a MemoryError. None lifts it.");
  module.def(
      "compile_mode", [] { return runtime::name_of(compile_mode()); },
      "When the CPU compiles a kernel: 'auto', 'wait' or 'never'.");
  module.def(
      "set_compile_mode",
      [](std::string_view mode) {
        set_compile_mode(runtime::compile_mode_named("set_compile_mode: the mode", mode));
      },
      "mode"_a, "Chooses that: once it has proved worth it, before it first runs, or not at all.");
  module.def("exchange_fast_math",
             [](bool enabled) { return std::exchange(dsl::is_fast_math, enabled); });
  module.def("set_cache_dir", set_path<set_cache_dir>, "folder"_a.none(),
             "Where compiled kernels are kept between processes, or None.");
  module.def("set_dump_dir", set_path<set_dump_dir>, "folder"_a.none(),
             "A folder that receives the source of each kernel, or None.");
  module.def("set_trace_file", set_path<set_trace_file>, "path"_a.none(),
             "A Chrome trace of compiles, launches and transfers, or None.");
}

void bind_files(nb::module_& module) {
  const auto without_gil = [](const auto& read) {
    const WithoutGil released;
    return read();
  };
  module.def(
      "load",
      [=](const std::string& path, std::optional<Device> device) {
        return to_new_array(without_gil([&] { return load(path, device); }));
      },
      "path"_a, "device"_a.none());
  module.def(
      "load_npz",
      [=](const std::string& path, std::optional<Device> device) {
        nb::dict members;
        for (const auto& [name, x] : without_gil([&] { return io::read_npz(path, device); }))
          members[nb::cast(name)] = x ? to_new_array(*x) : nb::none();
        return members;
      },
      "path"_a, "device"_a.none());
  module.def(
      "load_safetensors",
      [=](const std::string& path, bool mapped, std::optional<Device> device) {
        nb::dict members;
        for (auto& [name, x] :
             without_gil([&] { return load_safetensors(path, {mapped, device}); }))
          members[nb::cast(name)] =
              mapped ? new_array(std::move(x), Memory::borrowed) : to_new_array(x);
        return members;
      },
      "path"_a, "mapped"_a, "device"_a.none());
  module.def("safetensors_metadata", safetensors_metadata, Released());
  module.def("save_safetensors", save_safetensors, Released());
  module.def(
      "load_table",
      [=](const std::string& path, const std::vector<std::string>& columns,
          std::optional<char> delimiter, std::optional<char> decimal, std::optional<bool> header,
          std::optional<Device> device) {
        const Columns table = without_gil(
            [&] { return load_table(path, {columns, delimiter, decimal, header, device}); });
        nb::list found;
        for (std::size_t k = 0; const std::string& name : table.names)
          found.append(
              nb::make_tuple(nb::bytes(name.data(), name.size()), to_new_array(table.arrays[k++])));
        return found;
      },
      "path"_a, "columns"_a, "delimiter"_a.none(), "decimal"_a.none(), "header"_a.none(),
      "device"_a.none());
  module.def(
      "save_table",
      [](const std::string& path, const std::vector<std::string>& names,
         const std::vector<Array>& arrays) { save_table(path, {names, arrays}); },
      Released());
  module.def("load_mapped", [=](const std::string& path) {
    return new_array(without_gil([&] { return load_mapped(path); }), Memory::borrowed);
  });
  module.def("save", [=](const std::string& path, Object& x) {
    without_gil([&, elements = x.peek()] { save(path, elements); });
  });
  module.def(
      "save_npz",
      [](const std::string& path, const std::vector<std::pair<std::string, Array>>& arrays,
         bool compressed) { io::write_npz(path, arrays, {compressed}); },
      Released());
}

}  // namespace

Device device_of(nb::handle object) {
  if (object.is_none()) return default_device();
  if (nb::isinstance<Device>(object)) return nb::cast<Device>(object);
  if (!nb::isinstance<nb::str>(object))
    fail<TypeError>("expected a device or its name, not {}", nb::repr(object).c_str());
  return Device(nb::cast<std::string_view>(object));
}

void bind(nb::module_& module) {
  nb::set_leak_warnings(false);
  share_interpreter();
  module.attr("version") = version();
  static PyMethodDef functions[] = {
      {"eval", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(evaluate)), METH_FASTCALL,
       "eval(first, /, *others)\n--\n\nComputes all the arrays now, in one plan, and returns the "
       "first argument."},
      {}};
  if (PyModule_AddFunctions(module.ptr(), functions) != 0) throw nb::python_error();
  bind_types(module);
  bind_devices(module);
  bind_array(module);
  bind_functions(module);
  bind_iteration(module);
  bind_views(module);
  bind_transforms(module);
  bind_control(module);
  bind_hosting(module);
  bind_counters(module);
  bind_files(module);
}

}  // namespace ingot::python

// The bindings and the command in one module, so that a wheel holds LLVM once.
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "dsl/python/binding.h"
#include "tools/cli/commands.h"

NB_MODULE(_core, module) {
  ingot::python::bind(module);
  module.def("run_command", [](const std::vector<nb::bytes>& given) {
    std::vector<std::string> words(given.size());
    std::ranges::transform(given, words.begin(), &nb::bytes::c_str);
    const nb::gil_scoped_release released;
    return ingot::cli::run_command(words);
  });
}

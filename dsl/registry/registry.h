// The registry holds every function of the library by name, for the text language, C and Python.
//
// A function is described once, by its declaration and comment in a header of "families.h":
//
//   /// \positional axis
//   struct SumOptions {
//     Axes axis = {};
//     bool keepdims = false;
//   };
//   /// The total of the elements.
//   Array sum(const Array& x, const SumOptions& options = {});
//
// From that `tools/dev format` writes its row in "rows.cc", its Python function and its entry in
// docs/reference.md, all as `sum(x, axis=None, *, keepdims=False)`. docs/extending.md lists the
// marks such as `\positional`.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "dsl/dynamic/callable.h"

namespace ingot::registry {

/// By name, such as "sum" or "linalg.solve". NumPy's other names for them are there too.
const std::map<std::string_view, const dynamic::Callable*>& functions();

/// Throws an `ArgumentError` that suggests a near name if there is no such function.
const dynamic::Callable& find(std::string_view name);

/// Its signature on one line, and then its help.
std::string describe(const dynamic::Callable& function);

// The parts that the registry is made of.
std::vector<dynamic::Callable> generated_rows();
/// Those that stand for Python's built-ins, such as `len`.
std::vector<dynamic::Callable> language_rows();
/// Those that take a lifted function.
std::vector<dynamic::Callable> recurrence_rows();

}  // namespace ingot::registry

#include "tools/lift/header.h"

#include <fmt/format.h>

namespace ingot::lift {
namespace {

// The overload for arrays is a template, so that a call that suits both stays a call of the
// original.
constexpr std::string_view overloads = R"header(
inline ::ingot::Function {name}(::ingot::Lifted) {{
  static const ::ingot::Function function(R"ingot(
{routine})ingot");
  return function;
}}

{result_type}/// `{name}` on arrays, which broadcast.
template <class = void>
[[nodiscard]] {result} {name}({parameters}) {{
  auto ingot_results = ::ingot::detail::call_lifted({name}(::ingot::Lifted()), {{{arguments}}});
  return {returned};
}}
)header";

std::string function_text(const LiftedFunction& function) {
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (const auto& [name, members, fallback, is_enum] : function.parameters) {
    parameters.push_back(
        members ? fmt::format("const ::std::array<::ingot::Operand, {}>& {}", *members, name)
                : fmt::format("::ingot::{} {}{}{}", is_enum ? "detail::EnumOperand" : "Operand",
                              name, fallback.empty() ? "" : " = ", fallback));
    if (!members) arguments.push_back("&" + name);
    for (int k = 0; k < members.value_or(0); ++k)
      arguments.push_back(fmt::format("&{}[{}]", name, k));
  }
  std::vector<std::string> results(function.routine.results.size());
  for (std::size_t k = 0; k < results.size(); ++k)
    results[k] = fmt::format("::std::move(ingot_results[{}])", k);

  std::string result = function.returns_number
                           ? "::ingot::Array"
                           : fmt::format("::std::array<::ingot::Array, {}>", results.size());
  std::string result_type;
  if (!function.result_fields.empty()) {
    result = function.name + "_arrays";
    result_type = fmt::format("struct {} {{\n  ::ingot::Array {};\n}};\n\n", result,
                              fmt::join(function.result_fields, ";\n  ::ingot::Array "));
  }
  return fmt::format(overloads, fmt::arg("name", function.name),
                     fmt::arg("routine", to_string(function.routine)),
                     fmt::arg("result_type", result_type), fmt::arg("result", result),
                     fmt::arg("parameters", fmt::format("{}", fmt::join(parameters, ", "))),
                     fmt::arg("arguments", fmt::format("{}", fmt::join(arguments, ", "))),
                     fmt::arg("returned", function.returns_number
                                              ? results[0]
                                              : fmt::format("{{{}}}", fmt::join(results, ", "))));
}

}  // namespace

// The marks for linters are split, so that they do not apply to this file.
std::string header_text(const std::vector<LiftedFunction>& functions, const std::string& source) {
  std::string text = fmt::format(
      "// Written by ingot-lift from {0}. Edit that file, and lift it again.\n"
      "// clang-format off\n// NO"
      "LINTBEGIN\n"
      "#pragma once\n\n#include <ingot/lifted.h>\n\n#include <array>\n#include "
      "<limits>\n\n#include \"{0}\"\n",
      source);
  for (const LiftedFunction& function : functions) {
    for (const std::string& opening : function.namespaces) text += "\n" + opening + " {";
    if (!function.namespaces.empty()) text += "\n";
    text += function_text(function);
    if (!function.namespaces.empty())
      text += "\n" + std::string(function.namespaces.size(), '}') + "\n";
  }
  return text +
         "// NO"
         "LINTEND\n";
}

}  // namespace ingot::lift

#include "backends/c_family/prelude.h"

#include <fmt/core.h>

#include <algorithm>

#include "jit/support/types.h"

namespace ingot::c_family {
namespace {

std::string short_name(DType type) {
  if (type == bool_) return "bool";
  if (jit::is_float(type)) return type == float32 ? "float" : "double";
  return fmt::format("{}{}", jit::is_signed(type) ? 'i' : 'u', jit::bits_of(type));
}

std::string native_name(const Dialect& dialect, DType type) {
  if (!jit::is_integer(type)) return short_name(type);
  return std::string(dialect.integers[static_cast<int>(type) - static_cast<int>(int8)]);
}

}  // namespace

std::string fill(std::string_view text, Blanks blanks) {
  std::string result(text);
  for (const auto& [name, value] : blanks) {
    const std::string blank = fmt::format("${}", name);
    for (std::size_t at = 0; (at = result.find(blank, at)) != std::string::npos;
         at += value.size()) {
      result.replace(at, blank.size(), value);
    }
  }
  return result;
}

void Prelude::pragma(std::string_view line) {
  if (!line.empty()) pragmas_.insert(line);
}

void Prelude::define(std::string_view definition) {
  if (definition.empty() || std::ranges::count(definitions_, definition) > 0) return;
  definitions_.emplace_back(definition);
}

std::string Prelude::type(DType type) {
  if (type == float64) pragma(dialect_.float64_pragma);
  if (jit::is_integer(type)) integers_.insert(type);
  return short_name(type);
}

std::string Prelude::vector(DType element, int count) {
  if (count == 1) return type(element);
  define(dialect_.vector_definition);
  return fill(dialect_.vector, {{"T", type(element)},
                                {"native", native_name(dialect_, element)},
                                {"count", std::to_string(count)}});
}

std::string Prelude::text() const {
  std::string text;
  for (const std::string_view line : pragmas_) text += fmt::format("{}\n", line);
  for (const DType integer : integers_) {
    text += fmt::format("typedef {} {};\n", native_name(dialect_, integer), short_name(integer));
  }
  for (const std::string& definition : definitions_) text += fmt::format("\n{}\n", definition);
  return text;
}

}  // namespace ingot::c_family

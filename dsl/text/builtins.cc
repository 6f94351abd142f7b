#include "dsl/text/builtins.h"

#include <array>
#include <limits>
#include <map>
#include <numbers>
#include <string>
#include <utility>

#include "dsl/registry/registry.h"
#include "jit/support/types.h"

namespace ingot::text {
namespace {

using namespace dynamic;
using Pair = std::pair<std::string_view, std::string_view>;

constexpr Pair advice[] = {
    {"cumprod", "the running product is cumulative_prod"},
    {"dot", "a product is a @ b, or vecdot"},
    {"unique", "the distinct elements are unique_values"},
    {"ln", "the natural logarithm is log"},
    {"\u03c0", "write pi"},
    {"print", "a program's last expression is its result"},
};

std::map<std::string_view, Value> make_builtins() {
  std::map<std::string_view, Value> names = {
      {"inf", std::numeric_limits<double>::infinity()},
      {"nan", std::numeric_limits<double>::quiet_NaN()},
      {"newaxis", None{}},
      {"pi", std::numbers::pi},
  };
  for (const DType dtype : jit::all_types) names.emplace(to_string(dtype), dtype);
  names.emplace("bool_", bool_);
  // In a formula, a second argument to these is more often meant as a number to compare with.
  constexpr std::string_view by_keyword = "x, *, axis=None, keepdims=False";
  static const auto* const limits =
      new std::array{registry::find("min").with_signature(
                         by_keyword, "minimum(a, b) is the smaller of two, element by element"),
                     registry::find("max").with_signature(
                         by_keyword, "maximum(a, b) is the larger of two, element by element")};
  for (const Callable& function : *limits) names.emplace(function.name(), &function);
  names.insert(registry::functions().begin(), registry::functions().end());
  return names;
}

const std::map<std::string_view, Value>& builtins() {
  static const auto names = make_builtins();
  return names;
}

}  // namespace

Value find_builtin(std::string_view name) {
  const auto found = builtins().find(name);
  return found == builtins().end() ? Value() : found->second;
}

bool is_module(std::string_view name) {
  const std::string prefix = std::string(name) + '.';
  const auto next = builtins().lower_bound(prefix);
  return next != builtins().end() && next->first.starts_with(prefix);
}

void consider_builtins(Speller& speller) {
  for (const auto& [name, value] : builtins()) speller.consider(name);
  for (const std::string_view name : {"False", "None", "True"}) speller.consider(name);
}

std::string_view advice_for_name(std::string_view name) {
  for (const auto& [known, text] : advice) {
    if (known == name) return text;
  }
  return {};
}

}  // namespace ingot::text

#include "dsl/text/builtins.h"

#include <limits>
#include <map>
#include <numbers>
#include <utility>

#include "dsl/text/functions.h"
#include "jit/types.h"

namespace ingot::text {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

/// NumPy's other names.
constexpr Pair aliases[] = {
    {"absolute", "abs"},
    {"arccos", "acos"},
    {"arccosh", "acosh"},
    {"arcsin", "asin"},
    {"arcsinh", "asinh"},
    {"arctan", "atan"},
    {"arctan2", "atan2"},
    {"arctanh", "atanh"},
    {"array", "asarray"},
    {"bitwise_not", "bitwise_invert"},
    {"bool_", "bool"},
    {"concatenate", "concat"},
    {"conjugate", "conj"},
    {"invert", "bitwise_invert"},
    {"left_shift", "bitwise_left_shift"},
    {"linalg.matmul", "matmul"},
    {"linalg.matrix_transpose", "matrix_transpose"},
    {"linalg.tensordot", "tensordot"},
    {"linalg.vecdot", "vecdot"},
    {"mod", "remainder"},
    {"outer", "linalg.outer"},
    {"power", "pow"},
    {"right_shift", "bitwise_right_shift"},
    {"transpose", "permute_dims"},
    {"true_divide", "divide"},
    {"where", "select"},
};

constexpr Pair advice[] = {
    {"cumprod", "the running product is cumulative_prod"},
    {"cumsum", "the running sum is cumulative_sum"},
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
  for (const Function& function : functions()) names.emplace(function.name(), &function);
  for (const auto& [alias, name] : aliases) names.emplace(alias, names.at(name));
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
  return name == "fft" || name == "linalg" || name == "random";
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

// Operations, from the op table and from the registry.
#include "dsl/c/boundary.h"
#include "dsl/dynamic/callable.h"
#include "dsl/dynamic/convert.h"
#include "dsl/ops/apply.h"
#include "dsl/registry/registry.h"

using namespace ingot;
using namespace ingot::c;

namespace {

Array operand(ingot_array handle) { return array_of(handle); }
Scalar operand(Scalar number) { return number; }

template <class... Given>
ingot_status elementwise(jit::Op op, ingot_array* out, Given... given) {
  return give(out, [&] { return dsl::apply(op, std::array{Operand(operand(given))...}); });
}

dynamic::Value value_of(const ingot_value& value, int depth = 0) {
  if (const std::optional<Scalar> number = number_in(value)) return *number;
  switch (value.kind) {
    case INGOT_VALUE_NONE: return dynamic::None{};
    case INGOT_VALUE_ARRAY: return array_of(value.as.array);
    case INGOT_VALUE_STRING: return std::string_view(not_null(value.as.text, "a string"));
    case INGOT_VALUE_DTYPE: return type_of(value.as.integer);
    case INGOT_VALUE_DEVICE: return device_of(value.as.device);
    case INGOT_VALUE_TUPLE: break;
    default: fail<ArgumentError>("ingot_call: takes no value of kind {}", value.kind);
  }
  if (depth > max_rank) fail<ArgumentError>("ingot_call: tuples nest more than {} deep", max_rank);
  std::vector<dynamic::Value> items;
  for (const ingot_value& item : list_of(value.as.tuple.items, value.as.tuple.count, "a tuple"))
    items.push_back(value_of(item, depth + 1));
  return dynamic::tuple(std::move(items));
}

std::vector<Array> call(const char* name, std::span<const ingot_value> given) {
  const dynamic::Callable& function = registry::find(name);
  std::vector<dynamic::Value> values(given.size());
  std::vector<dynamic::CallArgument> arguments;
  for (std::size_t k = 0; k < given.size(); ++k) {
    if (k > 0 && given[k].name == nullptr && given[k - 1].name != nullptr)
      fail<ArgumentError>("{}: an argument with no name follows one with a name", name);
    values[k] = value_of(given[k]);
    arguments.push_back({&values[k], given[k].name != nullptr ? given[k].name : ""});
  }
  const dynamic::Value result = function(arguments);
  if (result.is<dynamic::None>()) return {};
  if (!result.is<dynamic::Sequence>()) return {dynamic::to_array(result)};
  std::vector<Array> arrays;
  for (const dynamic::Value& item : result.get<dynamic::Sequence>()->items())
    arrays.push_back(dynamic::to_array(item));
  return arrays;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INGOT_OF_1(name)                                       \
  ingot_status ingot_##name(ingot_array* out, ingot_array x) { \
    return elementwise(jit::Op::name, out, x);                 \
  }
#define INGOT_FORM(name, suffix, A, B)                            \
  ingot_status ingot_##name##suffix(ingot_array* out, A a, B b) { \
    return elementwise(jit::Op::name, out, a, b);                 \
  }
#define INGOT_WITH(name, suffix, T)                      \
  INGOT_FORM(name, _scalar_left##suffix, T, ingot_array) \
  INGOT_FORM(name, _scalar_right##suffix, ingot_array, T)
#define INGOT_OF_2(name)                       \
  INGOT_FORM(name, , ingot_array, ingot_array) \
  INGOT_WITH(name, , double)                   \
  INGOT_WITH(name, _i64, int64_t)              \
  INGOT_WITH(name, _u64, uint64_t)
#define INGOT_SELECT_WITH(suffix, T)                                                     \
  ingot_status ingot_select_scalar_left##suffix(ingot_array* out, ingot_array cond, T a, \
                                                ingot_array b) {                         \
    return give(out, [&] { return select(array_of(cond), a, array_of(b)); });            \
  }                                                                                      \
  ingot_status ingot_select_scalar_right##suffix(ingot_array* out, ingot_array cond,     \
                                                 ingot_array a, T b) {                   \
    return give(out, [&] { return select(array_of(cond), array_of(a), b); });            \
  }
#define INGOT_OF_3(name)                                                                     \
  ingot_status ingot_##name(ingot_array* out, ingot_array a, ingot_array b, ingot_array c) { \
    return elementwise(jit::Op::name, out, a, b, c);                                         \
  }
#define INGOT_ROW(name, arity, ...) INGOT_OF_##arity(name)
// NOLINTEND(bugprone-macro-parentheses)
INGOT_PUBLIC_OPS(INGOT_ROW)

ingot_status ingot_select(ingot_array* out, ingot_array cond, ingot_array a, ingot_array b) {
  return give(out, [&] { return select(array_of(cond), array_of(a), array_of(b)); });
}

INGOT_SELECT_WITH(, double)
INGOT_SELECT_WITH(_i64, int64_t)
INGOT_SELECT_WITH(_u64, uint64_t)

ingot_status ingot_astype(ingot_array* out, ingot_array x, ingot_dtype dtype) {
  return give(out, [&] { return astype(array_of(x), type_of(dtype)); });
}

ingot_status ingot_reshape(ingot_array* out, ingot_array x, int ndim, const int64_t* shape) {
  return give(out, [&] { return reshape(array_of(x), shape_of(ndim, shape)); });
}

ingot_value ingot_value_array(ingot_array array) {
  return {nullptr, INGOT_VALUE_ARRAY, {.array = array}};
}
ingot_value ingot_value_bool(bool flag) { return {nullptr, INGOT_VALUE_BOOL, {.integer = flag}}; }
ingot_value ingot_value_int(int64_t integer) {
  return {nullptr, INGOT_VALUE_INT, {.integer = integer}};
}
ingot_value ingot_value_float(double number) {
  return {nullptr, INGOT_VALUE_FLOAT, {.number = {number, 0}}};
}
ingot_value ingot_value_string(const char* text) {
  return {nullptr, INGOT_VALUE_STRING, {.text = text}};
}
ingot_value ingot_value_dtype(ingot_dtype dtype) {
  return {nullptr, INGOT_VALUE_DTYPE, {.integer = dtype}};
}
ingot_value ingot_value_device(ingot_device device) {
  return {nullptr, INGOT_VALUE_DEVICE, {.device = device}};
}
ingot_value ingot_value_tuple(const ingot_value* items, size_t count) {
  return {nullptr, INGOT_VALUE_TUPLE, {.tuple = {items, count}}};
}
ingot_value ingot_value_memory(const ingot_memory* memory) {
  return {nullptr, INGOT_VALUE_MEMORY, {.memory = memory}};
}
ingot_value ingot_named(const char* name, ingot_value value) {
  return {name, value.kind, value.as};
}

ingot_status ingot_function_help(const char** signature, const char** help, const char* function) {
  return guarded([&] {
    const dynamic::Callable& found = registry::find(not_null(function, "the function's name"));
    not_null(signature, "the signature's pointer");
    not_null(help, "the help's pointer");
    // The registry's strings are whole literals, so they end in a 0.
    // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage)
    *signature = found.signature().data();
    *help = found.help().data();
    // NOLINTEND(bugprone-suspicious-stringview-data-usage)
  });
}

ingot_status ingot_call(ingot_array* out, size_t out_count, const char* function,
                        const ingot_value* arguments, size_t count) {
  return give_all(out, out_count, [&] {
    return call(not_null(function, "the function's name"),
                list_of(arguments, count, "the list of arguments"));
  });
}

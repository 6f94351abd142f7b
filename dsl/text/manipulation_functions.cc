#include <ingot/grids.h>
#include <ingot/manipulation.h>

#include "dsl/text/axis_functions.h"
#include "dsl/text/convert.h"
#include "jit/fail.h"

namespace ingot::text {
namespace {

/// The enumerator that a string names. `names` are in the enumeration's order.
template <class Enumeration>
Enumeration named(std::string_view parameter, const Value& value,
                  std::initializer_list<std::string_view> names) {
  const auto* written = value.get<std::string_view>();
  std::string choices;
  for (int k = 0; const std::string_view name : names) {
    if (written != nullptr && *written == name) return static_cast<Enumeration>(k);
    choices += fmt::format("{}'{}'", k++ == 0 ? "" : ", ", name);
  }
  fail<ArgumentError>("{} must be one of {}, not {}", parameter, choices,
                      written != nullptr ? fmt::format("'{}'", *written) : describe(value));
}

[[noreturn]] void refuse_widths(const Value& value) {
  fail<TypeError>(
      "pad: widths are an integer, a pair (before, after), or a pair for each axis; {} does not "
      "fit",
      describe(value));
}

/// `w`, `(w,)` or `(before, after)`.
PadWidths::Pair pair_of_widths(const Value& value) {
  const auto width = [](const Value& entry) {
    const std::optional<Wide> whole = to_integer(entry);
    if (!whole) refuse_widths(entry);
    return to_int64(*whole);
  };
  const auto* items = value.get<Sequence>();
  if (items == nullptr) return {width(value), width(value)};
  if (items->size() != 1 && items->size() != 2) refuse_widths(value);
  return {width((*items)[0]), width((*items)[items->size() - 1])};
}

PadWidths widths_of(const Value& value) {
  const auto* items = value.get<Sequence>();
  if (items == nullptr || items->size() == 0 || !(*items)[0].is<Sequence>()) {
    return std::vector{pair_of_widths(value)};
  }
  std::vector<PadWidths::Pair> pairs;
  for (const Value& item : items->items()) pairs.push_back(pair_of_widths(item));
  return pairs;
}

Array repeat_elements(const Array& x, const Value& repeats, std::optional<std::int64_t> axis) {
  if (const std::optional<Wide> count = to_integer(repeats)) {
    return repeat(x, to_int64(*count), {axis});
  }
  const auto* array = repeats.get<Array>();
  return repeat(x, array != nullptr ? *array : to_array(repeats, {}, x.device()), {axis});
}

}  // namespace

std::vector<Function> manipulation_functions() {
  using Arrays = std::vector<Array>;
  return {
      {"concat", "arrays, axis=0",
       [](const Arrays& arrays, std::optional<std::int64_t> axis) {
         return concat(arrays, {axis});
       },
       "the arrays are one list, as in concat([a, b])"},
      {"stack", "arrays, axis=0",
       [](const Arrays& arrays, std::int64_t axis) { return stack(arrays, {axis}); },
       "the arrays are one list, as in stack([a, b])"},
      {"unstack", "x, axis=0",
       [](const Array& x, std::int64_t axis) { return unstack(x, {axis}); }},
      {"roll", "x, shift, axis=None",
       [](const Array& x, const Shape& shift, const Axes& axis) { return roll(x, shift, {axis}); }},
      {"pad", "x, pad_width, mode='constant', *, constant_values=0",
       [](const Array& x, const Value& widths, const Value& mode, const Scalar& constant) {
         return pad(x, widths_of(widths),
                    {named<PadMode>("pad: the mode", mode, {"constant", "edge", "reflect", "wrap"}),
                     constant});
       }},
      {"tile", "x, repetitions", tile},
      {"repeat", "x, repeats, axis=None", repeat_elements},
      {"sliding_window_view", "x, window_shape, axis=None",
       [](const Array& x, const Shape& window, const Axes& axis) {
         return sliding_window_view(x, window, {axis});
       }},
  };
}

std::vector<Function> grid_functions() {
  return {
      {"meshgrid", "*arrays, indexing='xy'",
       [](const std::vector<Array>& arrays, const Value& indexing) {
         return meshgrid(arrays,
                         {named<GridIndexing>("meshgrid: the indexing", indexing, {"xy", "ij"})});
       }},
      {"eye", "n_rows, n_cols=None, k=0, dtype=float64, *, device=None",
       [](std::int64_t rows, std::optional<std::int64_t> columns, std::int64_t k, DType dtype,
          std::optional<Device> device) {
         return eye(rows, columns.value_or(rows), {k, dtype, device});
       }},
      {"tril", "x, k=0", [](const Array& x, std::int64_t k) { return tril(x, {k}); }},
      {"triu", "x, k=0", [](const Array& x, std::int64_t k) { return triu(x, {k}); }},
  };
}

}  // namespace ingot::text

#include "dsl/text/options.h"

#include "dsl/text/convert.h"

namespace ingot::text {
namespace {

[[noreturn]] void refuse_widths(const Value& value) {
  fail<TypeError>(
      "widths of padding are an integer, a pair (before, after), or a pair for each axis; {} does "
      "not fit",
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

}  // namespace

int position_among(std::string_view parameter, const Value& value,
                   std::initializer_list<std::string_view> names) {
  const auto* written = value.get<std::string_view>();
  std::string choices;
  for (int k = 0; const std::string_view name : names) {
    if (written != nullptr && *written == name) return k;
    choices += fmt::format("{}'{}'", k++ == 0 ? "" : ", ", name);
  }
  fail<ArgumentError>("{} must be one of {}, not {}", parameter, choices,
                      written != nullptr ? fmt::format("'{}'", *written) : describe(value));
}

Shape to_shape(std::string_view caller, const Value& value) {
  Shape shape;
  for (const Value& entry :
       value.is<Sequence>() ? value.get<Sequence>()->items() : std::vector{value}) {
    const std::optional<Wide> whole = to_integer(entry);
    if (!whole) fail<TypeError>("{}: an axis is an integer, not {}", caller, describe(entry));
    shape.push_back(to_int64(*whole));
  }
  return shape;
}

PadWidths to_widths(const Value& value) {
  const auto* items = value.get<Sequence>();
  if (items == nullptr || items->size() == 0 || !(*items)[0].is<Sequence>()) {
    return std::vector{pair_of_widths(value)};
  }
  std::vector<PadWidths::Pair> pairs;
  for (const Value& item : items->items()) pairs.push_back(pair_of_widths(item));
  return pairs;
}

Array to_array_beside(const Value& value, const Array& x) {
  return value.is<Array>() ? *value.get<Array>() : to_array(value, {}, x.device());
}

std::optional<std::variant<Scalar, Array>> to_number_or_array(const Value& value, const Array& x) {
  if (value.is<None>()) return std::nullopt;
  if (value.is_number()) return value.scalar();
  return to_array_beside(value, x);
}

}  // namespace ingot::text

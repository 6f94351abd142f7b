// Reaching into a value: subscripts, attributes and iteration.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "dsl/dynamic/operators.h"
#include "dsl/dynamic/value.h"

namespace ingot::dynamic {

/// One entry between the brackets: a value, or a slice whose missing parts are None.
struct Entry {
  const Value* value;
  const Value* stop = nullptr;
  const Value* step = nullptr;

  [[nodiscard]] bool is_slice() const { return stop != nullptr; }
};

Value subscript(const Value& base, std::span<const Entry> entries);
/// What `base` becomes after `base[entries] = value`, or with an operator `base[entries] += value`.
Value update(const Value& base, std::span<const Entry> entries, const Value& value,
             const Operator* compound);
using Scatter = Array (*)(const Array&, std::span<const Index>, const Operand&);
/// `scatter_add` or one of its like, whose index is what could stand between brackets.
Array combine_at(Scatter scatter, const Array& x, const Value& index, const Value& value);

struct Attribute {
  std::string_view name;
  Value (*of)(const Array& x);
};

std::span<const Attribute> attributes();
Value read_attribute(const Attribute& attribute, const Value& base);

/// The number of items in a sequence, or along an array's first axis. An error names `caller`.
std::int64_t length(std::string_view caller, const Value& iterable);
/// One of those items.
Value item(const Value& iterable, std::int64_t index);

}  // namespace ingot::dynamic

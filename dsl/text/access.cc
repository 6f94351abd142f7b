#include "dsl/text/access.h"

#include <ingot/elementwise.h>
#include <ingot/views.h>

#include <algorithm>
#include <limits>
#include <memory_resource>

#include "dsl/text/convert.h"
#include "jit/fail.h"

namespace ingot::text {
namespace {

std::optional<std::int64_t> slice_part(const Value& part) {
  if (part.is<None>()) return std::nullopt;
  const auto whole = to_integer(part);
  if (!whole) fail<TypeError>("a slice takes integers, not {}", describe(part));
  constexpr std::int64_t limit = std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(std::clamp<Wide>(*whole, -limit, limit));
}

Slice to_slice(const Entry& entry) {
  Slice slice;
  slice.start = slice_part(*entry.value);
  slice.stop = slice_part(*entry.stop);
  slice.step = slice_part(*entry.step).value_or(1);
  return slice;
}

Index to_index(const Value& value) {
  if (value.is<None>()) return newaxis;
  if (value.is<Ellipsis>()) return ellipsis;
  if (const auto whole = to_integer(value)) return to_int64(*whole);
  if (value.is<Array>() || value.is<Sequence>()) {
    fail<TypeError>("indexing by {} is not supported; an index is an integer, a slice, None or ...",
                    describe(value));
  }
  fail<TypeError>("an index is an integer, a slice, None or ..., not {}{}", describe(value),
                  value.is<double>() ? "; // divides integers" : "");
}

Array subscript_array(const Array& array, std::span<const Entry> entries) {
  std::byte storage[8 * sizeof(Index)];
  std::pmr::monotonic_buffer_resource arena(storage, sizeof storage);
  std::pmr::vector<Index> indices(&arena);
  indices.reserve(entries.size());
  const auto* items = entries[0].value->get<Sequence>();
  if (entries.size() == 1 && !entries[0].is_slice() && items != nullptr &&
      items->type() == Sequence::Type::tuple) {
    for (const Value& value : items->items()) indices.push_back(to_index(value));
  } else {
    for (const Entry& entry : entries) {
      indices.push_back(entry.is_slice() ? Index(to_slice(entry)) : to_index(*entry.value));
    }
  }
  return array(std::span<const Index>(indices));
}

Value slice_sequence(const Sequence& items, const Slice& slice) {
  if (slice.step == 0) fail<ArgumentError>("a slice's step cannot be 0");
  const bool forward = slice.step > 0;
  const std::int64_t low = forward ? 0 : -1;
  const std::int64_t high = items.size() + low;
  const auto place = [&](std::optional<std::int64_t> end, std::int64_t open) {
    return end ? std::clamp(*end < 0 ? *end + items.size() : *end, low, high) : open;
  };
  const std::int64_t start = place(slice.start, forward ? low : high);
  const std::int64_t stop = place(slice.stop, forward ? high : low);
  const std::int64_t count = Sequence::range(start, stop, slice.step).size();
  Sequence::check_size(count);
  std::vector<Value> chosen(count);
  for (std::int64_t k = 0; k < count; ++k) chosen[k] = items[start + (k * slice.step)];
  const bool range = items.type() == Sequence::Type::range;
  return Sequence(range ? Sequence::Type::list : items.type(), std::move(chosen));
}

Value subscript_sequence(const Value& base, const Entry& entry) {
  const Sequence& items = *base.get<Sequence>();
  if (entry.is_slice()) return slice_sequence(items, to_slice(entry));
  const auto index = entry.value->is<bool>() ? entry.value->integer() : to_integer(*entry.value);
  if (!index) {
    fail<TypeError>("{} takes an integer or a slice, not {}", describe(base),
                    describe(*entry.value));
  }
  if (*index < -items.size() || *index >= items.size()) {
    fail<IndexError>("index {} is out of range for {} of length {}", *index, describe(base),
                     items.size());
  }
  return items[static_cast<std::int64_t>(*index < 0 ? *index + items.size() : *index)];
}

constexpr Attribute attribute_table[] = {
    {"shape", [](const Array& x) -> Value { return x.shape(); }},
    {"ndim", [](const Array& x) -> Value { return Whole(x.ndim()); }},
    {"size", [](const Array& x) -> Value { return Whole(x.size()); }},
    {"dtype", [](const Array& x) -> Value { return x.dtype(); }},
    {"device", [](const Array& x) -> Value { return x.device(); }},
    {"T", [](const Array& x) -> Value { return reverse_axes(x); }},
    {"mT", [](const Array& x) -> Value { return matrix_transpose(x); }},
    {"real", [](const Array& x) -> Value { return real(x); }},
    {"imag", [](const Array& x) -> Value { return imag(x); }},
};

}  // namespace

Value subscript(const Value& base, std::span<const Entry> entries) {
  if (const auto* array = base.get<Array>()) return subscript_array(*array, entries);
  if (!base.is<Sequence>()) {
    fail<TypeError>("{} takes no subscript{}", describe(base),
                    base.is<const Function*>() ? "; a call has round brackets" : "");
  }
  if (entries.size() != 1) {
    fail<TypeError>("{} takes one index, not {}", describe(base), entries.size());
  }
  return subscript_sequence(base, entries[0]);
}

Value update(const Value& base, std::span<const Entry> /*entries*/, const Value& /*value*/) {
  if (!base.is<Array>()) fail<TypeError>("the items of {} cannot be assigned", describe(base));
  fail<ArgumentError>("assigning to part of an array is not supported; use select(mask, new, old)");
}

Array reverse_axes(const Array& x) {
  Shape axes;
  for (int axis = x.ndim() - 1; axis >= 0; --axis) axes.push_back(axis);
  return permute_dims(x, axes);
}

std::span<const Attribute> attributes() { return attribute_table; }

Value read_attribute(const Attribute& attribute, const Value& base) {
  if (const auto* array = base.get<Array>()) return attribute.of(*array);
  if (base.is_number() && (attribute.name == "real" || attribute.name == "imag")) {
    const bool real = attribute.name == "real";
    if (const auto whole = base.integer()) return Whole(real ? *whole : 0);
    return real ? base.complex().real() : base.complex().imag();
  }
  fail<TypeError>("'.{}' needs an array, not {}", attribute.name, describe(base));
}

std::int64_t length(std::string_view caller, const Value& iterable) {
  if (const auto* items = iterable.get<Sequence>()) return items->size();
  const auto* array = iterable.get<Array>();
  if (array == nullptr || array->ndim() == 0) {
    fail<TypeError>("{} needs a range, a tuple, a list or an array with an axis, not {}", caller,
                    describe(iterable));
  }
  return array->shape()[0];
}

Value item(const Value& iterable, std::int64_t index) {
  if (const auto* items = iterable.get<Sequence>()) return (*items)[index];
  return (*iterable.get<Array>())(index);
}

}  // namespace ingot::text

#include "dsl/dynamic/subscripts.h"

#include <ingot/elementwise.h>
#include <ingot/gather.h>
#include <ingot/views.h>

#include <algorithm>
#include <array>
#include <limits>
#include <memory_resource>

#include "dsl/dynamic/convert.h"
#include "dsl/ops/indexing.h"
#include "dsl/ops/update.h"
#include "jit/support/fail.h"
#include "jit/support/types.h"

namespace ingot::dynamic {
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

Index to_index(const Value& value, const Array& indexed) {
  if (const auto* whole = value.get<Whole>()) return to_int64(whole->value());
  if (const auto* array = value.get<Array>()) return *array;
  if (value.is<None>()) return newaxis;
  if (value.is<Ellipsis>()) return ellipsis;
  if (value.is<Sequence>()) return to_index_array(value, indexed.device());
  fail<TypeError>("an index is an integer, a slice, None, ..., a list or an array, not {}{}",
                  describe(value), value.is<double>() ? "; // divides integers" : "");
}

/// The entries between an array's brackets, as the library takes them.
class Indices {
 public:
  Indices(const Array& indexed, std::span<const Entry> entries) {
    list_.reserve(entries.size());
    const auto* items = entries[0].value->get<Sequence>();
    if (entries.size() == 1 && !entries[0].is_slice() && items != nullptr &&
        items->type() == Sequence::Type::tuple) {
      for (const Value& value : items->items()) list_.push_back(to_index(value, indexed));
      return;
    }
    for (const Entry& entry : entries) {
      list_.push_back(entry.is_slice() ? Index(to_slice(entry)) : to_index(*entry.value, indexed));
    }
  }

  [[nodiscard]] std::span<const Index> list() const { return list_; }

 private:
  alignas(Index) std::array<std::byte, 8 * sizeof(Index)> storage_;
  std::pmr::monotonic_buffer_resource arena_{storage_.data(), storage_.size()};
  std::pmr::vector<Index> list_{&arena_};
};

/// A value to put into `target`. A list's numbers take its type, unless they are of a higher kind.
Value to_operand(const Value& value, const Array& target) {
  if (value.is_operand()) return value;
  const Array natural = to_array(value, {}, target.device());
  const bool higher = jit::kind_of(natural.dtype()) > jit::kind_of(target.dtype());
  if (natural.dtype() == target.dtype() || (higher && natural.size() > 0)) return natural;
  return to_array(value, target.dtype(), target.device());
}

Value slice_sequence(const Sequence& items, const Slice& slice) {
  if (slice.step == 0) fail<ArgumentError>("a slice's step cannot be 0");
  const auto [start, stop] = dsl::ends_of(slice, items.size());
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
    {"T", [](const Array& x) -> Value { return permute_dims(x); }},
    {"mT", [](const Array& x) -> Value { return matrix_transpose(x); }},
    {"real", [](const Array& x) -> Value { return real(x); }},
    {"imag", [](const Array& x) -> Value { return imag(x); }},
};

}  // namespace

Value subscript(const Value& base, std::span<const Entry> entries) {
  if (const auto* array = base.get<Array>()) return (*array)(Indices(*array, entries).list());
  if (!base.is<Sequence>()) {
    fail<TypeError>("{} takes no subscript{}", describe(base),
                    base.is<const Callable*>() ? "; a call has round brackets" : "");
  }
  if (entries.size() != 1) {
    fail<TypeError>("{} takes one index, not {}", describe(base), entries.size());
  }
  return subscript_sequence(base, entries[0]);
}

Value update(const Value& base, std::span<const Entry> entries, const Value& value,
             const Operator* compound) {
  const auto* array = base.get<Array>();
  if (array == nullptr) fail<TypeError>("the items of {} cannot be assigned", describe(base));
  const Indices indices(*array, entries);
  const Value given = to_operand(value, *array);
  if (compound == nullptr) return dsl::updated(*array, indices.list(), given.operand());
  return dsl::updated(
      *array, indices.list(), given.operand(), [&](const Array& old, const Operand& aligned) {
        const Value right = aligned.array() != nullptr ? Value(*aligned.array()) : given;
        return *apply_in_place(*compound, old, right).get<Array>();
      });
}

Array combine_at(Scatter scatter, const Array& x, const Value& index, const Value& value) {
  const Entry entry = {&index};
  return scatter(x, Indices(x, {&entry, 1}).list(), to_operand(value, x).operand());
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

}  // namespace ingot::dynamic
